//! Fuzzes shiftfold's rules against the interpreter.
