module cells
  use roots
  implicit none
contains
  subroutine cell_edge(volume, edge, status)
    real(8), intent(in) :: volume
    real(8), intent(out) :: edge
    integer, intent(out) :: status
    integer :: info
    edge = 0
    if (volume <= 0) then
      status = 2
      return
    end if
    info = converged
    call cube_root(volume, edge, info)
    status = merge(0, 1, info == converged)
  end subroutine
end module
