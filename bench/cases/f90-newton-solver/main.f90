program grid
  use cells
  implicit none
  real(8) :: volumes(4) = [8d0, -1d0, 27d0, 64d0], edge
  integer :: i, status, rejected
  rejected = 0
  do i = 1, 4
    call cell_edge(volumes(i), edge, status)
    if (status /= 0) rejected = rejected + 1
  end do
  print *, 'rejected', rejected
  if (rejected /= 1) error stop 1
end program
