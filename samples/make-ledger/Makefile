CC = gcc
CFLAGS = -O1
AR = ar

MEMBERS = account.o journal.o money.o

all: ledger

ledger: main.o libledger.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ main.o libledger.a

libledger.a: $(MEMBERS)
	rm -f $@
	$(AR) rcs $@ $(MEMBERS)

%.o: %.c ledger.h
	$(CC) $(CPPFLAGS) $(CFLAGS) -c $< -o $@

check: ledger
	./ledger

clean:
	rm -f ledger libledger.a main.o $(MEMBERS)

.PHONY: all check clean
