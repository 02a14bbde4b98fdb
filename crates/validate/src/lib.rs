//! Proves machine code equal to its CLIF.
