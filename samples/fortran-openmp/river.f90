program river
  use catchment
  use channel
  implicit none
  integer, parameter :: reaches = 4000
  double precision :: rain(reaches), runoff(reaches), flow(reaches), depth(reaches)

  call storm(rain)
  call drain(rain, runoff)
  call route(runoff, flow, depth)
  print '(a, f12.3)', 'flow at the mouth: ', flow(reaches)
  print '(a, f12.3)', 'deepest reach:     ', maxval(depth)
end program
