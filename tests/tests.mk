# Each tests/unit/test_*.c is a program. The other C files there are shared by all of them.
UNIT_TESTS   := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))
UNIT_SUPPORT := $(filter-out $(UNIT_TESTS:=.o),$(call objects,tests/unit/*.c))

$(BUILD)/tests/%.o: PFS_CFLAGS += -Idecoders -Ifs
$(UNIT_TESTS): %: %.o $(UNIT_SUPPORT) $(BUILD)/fs.a $(BUILD)/libprofilefs.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lcmocka $(PROGRAM_LIBS) $(LDLIBS)
