module units
  implicit none
  integer, parameter :: dp = kind(1.0d0)
  real(dp), parameter :: freezing = 273.15_dp

contains

  pure real(dp) function kelvin(degrees)
    real(dp), intent(in) :: degrees
    kelvin = degrees + freezing
  end function kelvin

  pure real(dp) function celsius(temperature)
    real(dp), intent(in) :: temperature
    celsius = temperature - freezing
  end function celsius

end module units
