! Each of these only rounds differently under -ffast-math.
module water
  implicit none
contains
  subroutine absorb_light(temperature, light)
    real(8), intent(inout) :: temperature(:)
    real(8), intent(in) :: light
    integer :: layer
    do layer = 1, size(temperature)
      temperature(layer) = temperature(layer) + light / 41 / (layer + 0.3d0)
    end do
  end subroutine

  subroutine diffuse(temperature, rate)
    real(8), intent(inout) :: temperature(:)
    real(8), intent(in) :: rate
    integer :: n
    n = size(temperature)
    temperature(2:n - 1) = temperature(2:n - 1) + rate * temperature(:n - 2) - 2 * rate * temperature(2:n - 1) &
                           + rate * temperature(3:)
    temperature(1) = temperature(2)
  end subroutine

  real(8) function heat_content(temperature)
    real(8), intent(in) :: temperature(:)
    heat_content = sum(4186 * temperature)
  end function
end module
