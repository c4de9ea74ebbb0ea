module channel
  implicit none
contains
  subroutine route(runoff, flow, depth)
    double precision, intent(in) :: runoff(:)
    double precision, intent(out) :: flow(:), depth(:)
    integer :: i
    !$omp parallel do
    do i = 1, size(flow)
      flow(i) = runoff(i)
    end do
    ! The bug: each reach needs the one upstream, which another thread may not have finished.
    !$omp parallel do schedule(static, 16) num_threads(4)
    do i = 2, size(flow)
      flow(i) = flow(i) + flow(i - 1)
    end do
    !$omp parallel do
    do i = 1, size(flow)
      depth(i) = sqrt(flow(i)) / 10
    end do
  end subroutine
end module
