//! The meaning of CLIF and x86-64 as SMT terms.
