module plant
  implicit none
  real(8) :: level = 0, spilled = 0
  real(8), parameter :: rim = 120
contains
  subroutine refill(litres)
    real(8), intent(in) :: litres
    level = level + litres
    if (level > rim) then
      spilled = spilled + level - rim
      level = rim
    end if
  end subroutine

  subroutine drain(head, steps)
    real(8), intent(in) :: head
    integer, intent(in) :: steps
    integer :: i
    do i = 1, steps
      level = level - 0.125d0 * head
    end do
  end subroutine
end module
