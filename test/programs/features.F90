#ifdef BAD
#define HERE(name) write (*, '(3a)') '@', name, ' bad'
#else
#define HERE(name) write (*, '(3a)') '@', name, ' good'
#endif
module counters
  implicit none
  private
  public :: counter, advance
  integer :: total = 5
  type counter
    integer :: value = 0
  contains
    procedure :: bump
  end type
contains
  integer function hidden(n)
    integer, intent(in) :: n
    integer, save :: calls = 0
    HERE('hidden')
    calls = calls + 1
    hidden = n + calls
  end function
  subroutine bump(self)
    class(counter), intent(inout) :: self
    HERE('bump')
    self%value = hidden(self%value) + total
  end subroutine
  subroutine advance()
    HERE('advance')
    total = hidden(total)
  end subroutine
end module

block data seeds
  common /pool/ k
  data k /9/
end

subroutine host(n)
  integer :: n, local, k
  common /pool/ k
  HERE('host')
  local = n
  call inner()
  call inner()
  n = local + k
contains
  subroutine inner()
    HERE('inner')
    local = local * 2
    k = k + 1
  end subroutine
end subroutine

subroutine push(n)
  integer :: n, kept
  save kept
  kept = n
  return
entry pop(n)
  n = kept + 1
end subroutine

program features
  use counters
  class(counter), allocatable :: c
  integer :: i, n
  allocate (c)
  n = 1
  do i = 1, 3
    call c%bump()
    call advance()
    call host(n)
    call push(n)
    call pop(n)
    print *, c%value, n
  end do
end program
