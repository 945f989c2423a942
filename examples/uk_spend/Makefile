TOOLS := ../../
include $(TOOLS)Makefile
