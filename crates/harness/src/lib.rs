//! Runs CLIF on stock Cranelift and on shiftfold, side by side.
