//! Addresses and memory. The code may touch only bytes that the CLIF it stands for touches, and
//! must touch all those that can trap.

use cranelift_isle::sema::TypeId;
use shiftfold_semantics::Term;

use crate::run::{Address, MemFlags, NodeId, Run, Step, Val, ValueId, unsupported};

#[derive(Clone, Copy)]
pub(crate) struct Access {
    pub(crate) address: Term,
    pub(crate) bytes: Term,
    pub(crate) flags: MemFlags,
}

impl Access {
    fn size(self) -> u32 {
        self.bytes.width() / 8
    }

    fn contains(self, address: Term, size: u32) -> Term {
        match self.size().checked_sub(size) {
            Some(slack) => (address - self.address).ule(address.like(slack.into())),
            None => Term::bool(false),
        }
    }

    /// Its `size` bytes at `address`, if it contains them.
    fn part(self, address: Term, size: u32) -> Term {
        let offset = (address - self.address).low(4).concat(Term::zero(3));
        self.bytes.lshr(offset).resize(size * 8)
    }

    fn each_byte(self) -> impl Iterator<Item = (Term, Term)> {
        (0..).map(move |index| self.address + self.address.like(index)).zip(self.bytes.lanes(8))
    }
}

/// The `size` bytes at `address`, from the last of `accesses` that has them.
fn lookup(accesses: &[Access], address: Term, size: u32, otherwise: Term) -> Term {
    accesses
        .iter()
        .fold(otherwise, |earlier, access| access.contains(address, size).ite(access.part(address, size), earlier))
}

impl Run<'_> {
    /// Where an `Amode` or a `SyntheticAmode` points, and its flags.
    pub(crate) fn address(&mut self, mode: &Val) -> Step<(Term, MemFlags)> {
        if let Val::Address(Address::At(address, flags)) = mode {
            return Ok((self.path.resolve(*address), *flags));
        }
        let (Some(displacement), Some(flags)) = (mode.find_field("simm32"), mode.find_field("flags")) else {
            return unsupported("only an address that is made of registers and a displacement has a value");
        };
        let mut address = displacement.bits()?.sext(64);
        if let Some(base) = mode.find_field("base") {
            if self.machine.width(base.reg()?) != 64 {
                return self.forbid("the compiler panics: the base of an address is not a general register");
            }
            address = address + self.read(base.reg()?)?;
        }
        if let Some(index) = mode.find_field("index") {
            let shift = mode.field("shift")?.bits()?;
            self.require(shift.ule(shift.like(3)), || "the compiler panics: an index is scaled by more than 8".into())?;
            address = address + self.read(index.reg()?)?.shl(shift.low(2));
        }
        Ok((self.path.resolve(address), MemFlags(flags.bits()?)))
    }

    /// Any `Amode` that points where `address` does, for a rule that takes one apart.
    pub(crate) fn spell_out(&mut self, address: Address, ty: TypeId) -> Step<Val> {
        let (Address::At(address, flags), program) = (address, self.program) else {
            return unsupported("the address of a constant has no parts");
        };
        let has_parts = |fields| program.fields(fields).iter().any(|(name, _)| *name == "simm32");
        let forms = Vec::from_iter(program.variants(ty).iter().filter(|variant| has_parts(&variant.fields)));
        let form = forms[self.trail.choose(forms.len())];
        let mode = self.fresh_variant(program.name(form.name), &form.fields, &[])?;
        if let Some(shift) = mode.find_field("shift") {
            self.path.assume(shift.bits()?.ule(Term::constant(8, 3)))?;
        }
        let (own_address, own_flags) = self.address(&mode)?;
        self.path.equate(own_address, address)?;
        self.path.equate(own_flags.0, flags.0)?;
        Ok(mode)
    }

    /// Whether `value` has one use, and no effect lies between it and the root.
    pub(crate) fn is_sinkable(&mut self, value: ValueId) -> bool {
        self.graph.noted(&self.machine.sinkable, value).unwrap_or_else(|| {
            let answer = !self.has_other_users(value) && !self.trail.flip();
            self.machine.sinkable.push((value, answer));
            answer
        })
    }

    /// Takes on the work of the load `node`, and gives its address.
    pub(crate) fn sink(&mut self, node: NodeId) -> Step<Val> {
        if self.machine.sunk.contains(&node) || !self.is_sinkable(self.graph[node].results[0]) {
            return self.forbid("it sinks an instruction that it has not found to be sinkable");
        }
        let Some(load) = self.effect(node)?.load else { return unsupported("only a load can be sunk") };
        self.machine.sunk.push(node);
        self.machine.sinkable.retain(|&(_, is_sinkable)| is_sinkable);
        Ok(Val::Address(Address::At(load.address, load.flags)))
    }

    /// Sinks the load `node`, and emits the code for its address.
    pub(crate) fn sink_with_address(&mut self, node: NodeId) -> Step<Val> {
        let address = self.sink(node)?;
        self.note_use(self.graph[node].args()[0]);
        self.machine.lose_track();
        Ok(address)
    }

    /// Notes that `user` needs `mode` to be aligned, if its flags meet the test `when`.
    pub(crate) fn note_aligned(&mut self, mode: &Val, user: &str, when: fn(MemFlags) -> Term) -> Step<()> {
        if !matches!(mode, Val::Address(Address::Pool(_))) {
            let (address, flags) = self.address(mode)?;
            self.machine.aligned.push((when(flags), address, user.to_owned()));
        }
        Ok(())
    }

    fn loads(&mut self, nodes: Vec<NodeId>) -> Step<Vec<Access>> {
        let mut loads = Vec::new();
        for node in nodes {
            if self.graph[node].settled.is_some_and(|(opcode, _)| opcode.can_load()) {
                loads.extend(self.effect(node)?.load.map(|load| self.resolved(load)));
            }
        }
        Ok(loads)
    }

    fn resolved(&self, access: Access) -> Access {
        Access { address: self.path.resolve(access.address), ..access }
    }

    /// The loads whose work the rule has taken on.
    fn own_loads(&mut self) -> Step<Vec<Access>> {
        let own = self.graph.nodes().filter(|&node| self.is_root(node) || self.machine.sunk.contains(&node));
        self.loads(own.collect())
    }

    pub(super) fn load(&mut self, mode: &Val, width: u32) -> Step<Term> {
        if let Val::Address(Address::Pool(bytes)) = *mode {
            if bytes.width() < width {
                return self.forbid("it reads past the end of a constant");
            }
            return Ok(bytes.low(width));
        }
        if !self.machine.writes.is_empty() {
            return unsupported("a load after a store is not modelled");
        }
        let ((address, flags), size) = (self.address(mode)?, width / 8);
        let is_in_order = self.machine.trap().is_zero() | flags.trap_code().is_zero();
        self.require(is_in_order, || "it moves a load that may trap past another trap".into())?;
        let mut sources = self.own_loads()?;
        if sources.is_empty() {
            // The rule may yet sink one.
            sources = self.loads(self.graph.nodes().collect())?;
        }
        let unknown = Access { address, bytes: self.path.variable(width), flags };
        let certain = sources.iter().find(|source| source.contains(address, size).as_bool() == Some(true));
        let bytes = match (certain, &sources[..]) {
            // That it lies inside is proved at the end.
            (Some(source), _) | (_, [source]) => source.part(address, size),
            _ => Term::from_lanes(unknown.each_byte().map(|(at, byte)| lookup(&sources, at, 1, byte))),
        };
        self.machine.reads.push(unknown);
        Ok(bytes)
    }

    pub(super) fn store(&mut self, mode: &Val, bytes: Term) -> Step<()> {
        let (address, flags) = self.address(mode)?;
        self.machine.writes.push(Access { address, bytes, flags });
        Ok(())
    }

    /// Proves that memory is used as the sunk loads and the root's `store` use it.
    pub(crate) fn check_memory(&mut self, store: Option<Access>) -> Step<()> {
        self.check_uses()?;
        let (loads, stores) = (self.own_loads()?, Vec::from_iter(store.map(|store| self.resolved(store))));
        let (reads, writes) = (self.machine.reads.clone(), self.machine.writes.clone());
        self.check_extents(&reads, &loads, "load")?;
        self.check_extents(&writes, &stores, "store")?;
        self.check_read_once(&reads, &loads)?;
        self.check_alignment(&[&loads[..], &stores].concat())?;

        for (address, expected) in stores.iter().flat_map(|store| store.each_byte()) {
            let before = lookup(&loads, address, 1, self.path.variable(8));
            let after = lookup(&writes, address, 1, before);
            self.require_equal((after, expected), 8, "it leaves a wrong byte in memory")?;
        }
        Ok(())
    }

    fn check_extents(&mut self, made: &[Access], sources: &[Access], kind: &str) -> Step<()> {
        for access in made {
            let is_inside = |address, size| Term::any(sources.iter().map(|source| source.contains(address, size)));
            let inside = match sources {
                [_] => is_inside(access.address, access.size()),
                _ => Term::all(access.each_byte().map(|(address, _)| is_inside(address, 1))),
            };
            let size = access.size();
            self.require(inside, || {
                format!("its {kind} of {size} bytes reaches outside every {kind} that it replaces")
            })?;
        }
        for source in sources {
            let code = source.flags.trap_code();
            let is_covered = Term::all(source.each_byte().map(|(address, _)| {
                Term::any(made.iter().map(|own| own.contains(address, 1) & own.flags.trap_code().equals(code)))
            }));
            self.require(code.is_zero() | is_covered, || {
                format!("it loses a trap: it leaves out bytes or the trap code of a {kind} that is not `notrap`")
            })?;
        }
        Ok(())
    }

    /// Another thread may write between two reads, and then they disagree.
    fn check_read_once(&mut self, reads: &[Access], loads: &[Access]) -> Step<()> {
        let bytes = |accesses: &[Access]| accesses.iter().map(|access| access.size()).sum::<u32>();
        let pairs = reads.iter().enumerate().flat_map(|(index, a)| reads[..index].iter().map(move |b| (a, b)));
        let once = match loads {
            [_] => !Term::any(pairs.map(|(a, b)| a.contains(b.address, 1) | b.contains(a.address, 1))),
            _ => Term::bool(bytes(reads) <= bytes(loads)),
        };
        self.require(once, || "it reads twice what the CLIF loads once".into())
    }

    /// The flags on an address are the rule's own choice. Only those of the CLIF are a promise.
    fn check_alignment(&mut self, sources: &[Access]) -> Step<()> {
        for (is_needed, address, user) in self.machine.aligned.clone() {
            let vectors = sources.iter().filter(|source| source.size() == 16);
            let is_promised = Term::any(vectors.map(|source| source.flags.aligned() & source.address.equals(address)));
            self.require(is_needed.implies(is_promised), || format!("`{user}` faults on memory that is not aligned"))?;
        }
        Ok(())
    }
}
