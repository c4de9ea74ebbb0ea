program species
  use names
  implicit none
  character(16) :: list(6) = [character(16) :: 'ozone', 'methane', &
    'formaldehyde', 'isoprene', 'nitric acid', 'sulphur dioxide']
  integer :: filled(nbuckets), i, b
  filled = 0
  do i = 1, size(list)
    b = bucket(list(i))
    if (b < 1 .or. b > nbuckets) error stop 'bucket outside the table'
    filled(b) = filled(b) + 1
  end do
  print *, 'longest chain', maxval(filled)
end program
