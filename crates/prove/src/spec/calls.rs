//! What both sides of a contract owe beyond its clauses.

use cranelift_isle::sema::{TermId, TypeId};

use crate::run::{Run, Step, Val, unsupported};

impl Run<'_> {
    /// Whether a call of `term` runs its rules or its model, in spite of its spec.
    pub(crate) fn looks_inside(&self, term: TermId, args: &[Val]) -> bool {
        // Nothing says how often the callee emits a condition's instruction.
        let takes_condition = args.iter().any(|arg| arg.find_field("producer").is_some());
        let is_opened = self.opened.contains(&term) || takes_condition && self.program.body(term).is_some();
        self.program.has_foreign_spec(term) || is_opened && !self.inside.contains(&term)
    }

    /// Proves that the callee gets what its own proof assumes of any argument.
    pub(super) fn check_arguments(&mut self, term: TermId, args: &[Val]) -> Step<()> {
        let declared = self.program.term(term);
        if self.proving == Some(term) && args.iter().zip(&self.frames[0].args).all(|(a, b)| self.are_same(a, b)) {
            let name = self.program.name(declared.name);
            return self.forbid(format!("the compiler never ends: `{name}` is called again with the same arguments"));
        }
        if let (true, [Val::Node(place), regs]) = (self.is_sharing(term), args) {
            self.check_sharing(*place, regs.parts()?)?;
        }
        if self.program.body(term).is_none() {
            return Ok(());
        }
        declared.arg_tys.iter().zip(args).try_for_each(|(&ty, arg)| self.check_registers(ty, arg))
    }

    /// Proves what callers assume of any result.
    pub(super) fn check_result_shape(&mut self, term: TermId, args: &[Val], result: &Val) -> Step<()> {
        let ty = self.program.term(term).ret_ty;
        self.check_registers(ty, result)?;
        if result.find_field("producer").is_some() {
            self.machine.held = Some((result.clone(), self.condition_holds(result)?));
        }
        let given = args.iter().find(|arg| matches!(arg, Val::Tuple(_)));
        if let (Some(given), "ValueRegs") = (given, self.program.type_name(ty)) {
            let widths = |regs: &Val| -> Step<Vec<u32>> {
                regs.parts()?.iter().map(|reg| Ok(self.machine.width(reg.reg()?))).collect()
            };
            if widths(given)? != widths(result)? {
                return unsupported("a contract on `ValueRegs` must give as many registers as it takes, of that class");
            }
        }
        Ok(())
    }

    /// Registers have been written, a `Reg` is a general one, and an address can be encoded.
    fn check_registers(&mut self, ty: TypeId, value: &Val) -> Step<()> {
        match (self.program.type_name(ty), value) {
            (name, _) if name.starts_with("Writable") => Ok(()),
            ("Reg", Val::Reg(reg)) if self.machine.width(*reg) != 64 => {
                unsupported("a contract takes a `Reg` for a general register: declare an `Xmm`")
            }
            ("Amode", _) => self.address(value).map(drop),
            (_, Val::Reg(reg)) => self.read(*reg).map(drop),
            (_, Val::Tuple(regs)) => regs.iter().try_for_each(|reg| self.check_registers(ty, reg)),
            (_, Val::Variant(name, fields)) if value.find_field("inst").is_none() => {
                let variant = self.program.variants(ty).iter().find(|own| self.program.name(own.name) == *name);
                let types = variant.map(|variant| self.program.fields(&variant.fields)).unwrap_or_default();
                types.iter().zip(fields.iter()).try_for_each(|(&(_, ty), (_, field))| self.check_registers(ty, field))
            }
            _ => Ok(()),
        }
    }
}
