module mesh
  use units
  implicit none

contains

  ! Equally spaced nodes along a rod.
  subroutine place_nodes(n, length, x)
    integer, intent(in) :: n
    real(dp), intent(in) :: length
    real(dp), intent(out) :: x(n)
    integer :: i
    do i = 1, n
      x(i) = length * (i - 1) / (n - 1)
    end do
  end subroutine place_nodes

  ! A heater whose power density peaks at the middle of the rod.
  subroutine place_heater(n, x, peak, power)
    integer, intent(in) :: n
    real(dp), intent(in) :: x(n), peak
    real(dp), intent(out) :: power(n)
    power = 4 * peak * x * (x(n) - x) / x(n)**2
  end subroutine place_heater

end module mesh
