module budget
  implicit none
contains
  subroutine fill_fluxes(flux, store, leak)
    real, intent(out) :: flux(:)
    real, intent(in) :: store, leak
    flux = leak
    flux(1) = store
  end subroutine

  real function net_energy(flux)
    real, intent(in) :: flux(:)
    real :: carry, term, next
    integer :: i
    net_energy = 0
    carry = 0
    do i = 1, size(flux)
      term = flux(i) - carry
      next = net_energy + term
      carry = (next - net_energy) - term
      net_energy = next
    end do
  end function
end module
