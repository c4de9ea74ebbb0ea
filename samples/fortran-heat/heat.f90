! The steady temperature of a heated copper rod that is insulated at one end.
program heat
  use balance
  implicit none
  integer, parameter :: n = 41
  real(dp), parameter :: length = 0.5_dp, conductivity = 400, dx = length / (n - 1)
  real(dp) :: x(n), power(n), flux(n - 1), t(n)

  call place_nodes(n, length, x)
  call place_heater(n, x, 3.0e5_dp, power)
  call heat_flux(n, dx, power, flux)
  t = kelvin(90.0_dp)
  call march(dx / conductivity, flux, t(:n - 1), t(2:))
  call print_profile()
  call check_balance()

contains

  subroutine print_profile()
    integer :: i
    do i = 1, n, 10
      print '(f6.3, " m", f8.2, " C")', x(i), celsius(t(i))
    end do
  end subroutine print_profile

  subroutine check_balance()
    real(dp) :: supplied, lost
    supplied = heat_supplied(n, dx, power)
    lost = heat_lost(n, dx, conductivity, t)
    print '("supplied ", f0.1, " W/m2, lost ", f0.1, " W/m2")', supplied, lost
    if (abs(supplied - lost) > 1.0e-6_dp * supplied) stop 1
  end subroutine check_balance

end program heat
