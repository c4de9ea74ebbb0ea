program tank
  use plant
  implicit none
  real(8) :: expected
  call refill(70d0)
  call refill(60d0)
  call drain(level, 4)
  expected = rim * 0.875d0**4
  print '(a, 2f10.4)', 'level and spill', level, spilled
  if (abs(level - expected) > 1d-9) error stop 1
end program
