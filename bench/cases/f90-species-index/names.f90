module names
  implicit none
  integer, parameter :: nbuckets = 97
contains
  integer function bucket(name)
    character(*), intent(in) :: name
    integer :: h, i
    h = 5381
    do i = 1, len_trim(name)
      h = h * 33 + ichar(name(i:i))
    end do
    bucket = mod(h, nbuckets)
    if (bucket < 0) bucket = bucket + nbuckets
    bucket = bucket + 1
  end function
end module
