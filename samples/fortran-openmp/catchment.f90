module catchment
  implicit none
contains
  subroutine storm(rain)
    double precision, intent(out) :: rain(:)
    integer :: i
    !$omp parallel do
    do i = 1, size(rain)
      rain(i) = 5 + mod(7 * i, 23)
    end do
  end subroutine

  subroutine drain(rain, runoff)
    double precision, intent(in) :: rain(:)
    double precision, intent(out) :: runoff(:)
    integer :: i
    !$omp parallel do
    do i = 1, size(rain)
      runoff(i) = max(0d0, rain(i) - 8) / 64
    end do
  end subroutine
end module
