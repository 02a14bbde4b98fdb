//! Proves ISLE rules with an SMT solver.
