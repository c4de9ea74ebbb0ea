      SUBROUTINE SMOOTH(X, Y, INIT)
      DOUBLE PRECISION X, Y, PREV, ALPHA
      LOGICAL INIT
      PARAMETER (ALPHA = 0.25D0)
      IF (INIT) THEN
         PREV = X
         INIT = .FALSE.
      END IF
      Y = PREV + ALPHA * (X - PREV)
      PREV = Y
      RETURN
      END

      SUBROUTINE RAMP(N, X)
      INTEGER N, I
      DOUBLE PRECISION X(N)
      DO 10 I = 1, N
         X(I) = 16.0D0 * I
   10 CONTINUE
      RETURN
      END
