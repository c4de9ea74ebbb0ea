program balance
  use budget
  implicit none
  real :: flux(4001), total
  call fill_fluxes(flux, 1.0e8, 0.5)
  total = net_energy(flux)
  print '(a, f14.1)', 'net energy', total
  if (abs(total - 100002000.0) > 16) error stop 1
end program
