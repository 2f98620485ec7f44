! Each comment after a call of stop has an expression, and its value there.
subroutine halt() bind(c, name="stop")
end subroutine

module heat
contains
  subroutine relax(row, n, label)
    interface
      subroutine halt() bind(c, name="stop")
      end subroutine
    end interface
    integer :: row(:)
    integer :: n
    character(len=*) :: label
    integer, allocatable :: work(:), spare(:)
    integer :: grid(2, 3), shifted(-1:1)
    logical :: done
    allocate(work(3))
    work = [7, 8, 9]
    grid = reshape([1, 2, 3, 4, 5, 6], [2, 3])
    shifted = [4, 5, 6]
    done = .true.
    call halt()
    ! grid => ((1, 2) (3, 4) (5, 6))
    ! GRID(2, 3) => 6
    ! row => (10, 30, 50)
    ! row(2) + n => 33
    ! work => (7, 8, 9)
    ! spare => <not allocated>
    ! shifted(-1) => 4
    ! label => 'plate'
    ! done => .TRUE.
    if (allocated(spare)) print *, row, n, label, work, grid, shifted, done
  end subroutine
end module

program main
  use heat
  integer :: a(6) = [10, 20, 30, 40, 50, 60]
  call relax(a(1:6:2), 3, "plate")
end program
