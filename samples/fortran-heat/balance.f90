module balance
  use conduction
  implicit none

contains

  ! The heat put into the rod per unit of cross-section, by the trapezium rule.
  pure real(dp) function heat_supplied(n, dx, power)
    integer, intent(in) :: n
    real(dp), intent(in) :: dx, power(n)
    heat_supplied = dx * (sum(power) - (power(1) + power(n)) / 2)
  end function heat_supplied

  ! The heat that leaves through the last cell, by Fourier's law.
  pure real(dp) function heat_lost(n, dx, conductivity, t)
    integer, intent(in) :: n
    real(dp), intent(in) :: dx, conductivity, t(n)
    heat_lost = conductivity * (t(n - 1) - t(n)) / dx
  end function heat_lost

end module balance
