module conduction
  use mesh
  implicit none

contains

  ! Steps across every cell: ahead(i) = behind(i) - weight * rate(i).
  subroutine march(weight, rate, behind, ahead)
    real(dp), intent(in) :: weight, rate(:), behind(:)
    real(dp), intent(inout) :: ahead(:)
    integer :: i
    ! Bug: the caller passes overlapping parts of one array as behind and ahead.
    ! Fortran forbids that, so the vectorised loop reads values not yet written.
    do i = 1, size(rate)
      ahead(i) = behind(i) - weight * rate(i)
    end do
  end subroutine march

  ! The heat flux through every cell when the first node is insulated.
  subroutine heat_flux(n, dx, power, flux)
    integer, intent(in) :: n
    real(dp), intent(in) :: dx, power(n)
    real(dp), intent(out) :: flux(n - 1)
    integer :: i
    flux(1) = power(1) * dx / 2
    do i = 2, n - 1
      flux(i) = flux(i - 1) + power(i) * dx
    end do
  end subroutine heat_flux

end module conduction
