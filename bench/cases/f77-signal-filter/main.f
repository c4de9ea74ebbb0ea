      PROGRAM TRACE
      INTEGER I
      DOUBLE PRECISION X(4), Y(4)
      LOGICAL INIT
      CALL RAMP(4, X)
      INIT = .TRUE.
      DO 20 I = 1, 4
         CALL SMOOTH(X(I), Y(I), INIT)
   20 CONTINUE
      WRITE (*, '(4F10.4)') Y
      IF (ABS(Y(4) - 36.25D0) .GT. 1.0D-9) STOP 1
      END
