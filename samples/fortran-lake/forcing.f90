module forcing
  implicit none
contains
  ! The station marks a day without a record by NaN.
  subroutine read_wind(wind)
    use, intrinsic :: iso_fortran_env, only: int64
    real(8), intent(out) :: wind(:)
    wind = 3
    wind(40:45) = transfer(-1_int64, 1d0)
  end subroutine

  integer function fill_gaps(wind) result(gaps)
    real(8), intent(inout) :: wind(:)
    integer :: day
    gaps = 0
    do day = 2, size(wind)
      ! The real change: -ffast-math promises that there is no NaN, so this test is dropped.
      if (wind(day) /= wind(day)) then
        wind(day) = wind(day - 1)
        gaps = gaps + 1
      end if
    end do
  end function

  real(8) function sunshine(day)
    integer, intent(in) :: day
    sunshine = day * (366 - day) / 365d0 / 7
  end function
end module
