"""What turns a kernel into machine code and runs it. Only this package sees addresses."""
