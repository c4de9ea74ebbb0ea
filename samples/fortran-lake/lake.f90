! A year of a lake's temperature, layer by layer.
program lake
  use forcing
  use water
  implicit none
  integer, parameter :: layers = 400
  real(8) :: temperature(layers), wind(365)
  integer :: day

  call read_wind(wind)
  print '(a, i4)', 'days without a wind record', fill_gaps(wind)
  temperature = 4
  do day = 1, size(wind)
    call absorb_light(temperature, sunshine(day))
    call diffuse(temperature, 0.2d0)
  end do
  print '(a, es24.16)', 'surface temperature', temperature(1)
  print '(a, es24.16)', 'heat content       ', heat_content(temperature)
end program
