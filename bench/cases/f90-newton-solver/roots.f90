module roots
  implicit none
  integer, parameter :: converged = 1, stalled = 2
contains
  subroutine cube_root(a, x, info)
    real(8), intent(in) :: a
    real(8), intent(out) :: x
    integer, intent(out) :: info
    integer :: step
    x = max(a, 1d0)
    do step = 1, 60
      x = x - (x**3 - a) / (3 * x**2)
      if (abs(x**3 - a) < 1d-10 * a) return
    end do
    info = stalled
  end subroutine
end module
