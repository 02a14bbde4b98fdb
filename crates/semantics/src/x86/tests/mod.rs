//! Holds the meaning of every modelled encoding, and of the assembler's forms, against this CPU.

mod encodings;
mod forms;
mod native;

use std::collections::{BTreeSet, HashMap};
use std::io::Write;

use iced_x86::{Encoder, Instruction, Mnemonic, OpKind, Register};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use super::form::FORMS;
use super::{Arg, Cpu, Flags, Form, Memory, RegClass};
use crate::solver::sample::edgy_value;
use crate::{Bits, Model, Term, with_fresh_terms};
use native::{Sandbox, State, WINDOW};

const TRIALS: usize = 60;
const FLAG_BITS: [u32; 5] = [0, 2, 6, 7, 11];

/// The last bytes before the unmapped page.
struct Window {
    bytes: Term,
    start: u64,
    overrun: bool,
}

impl Window {
    fn offset(&mut self, address: Term, bits: u32) -> Option<u32> {
        let offset = (address.as_u128().unwrap() as u64).wrapping_sub(self.start).saturating_mul(8);
        self.overrun |= offset > u64::from(self.bytes.width() - bits);
        (!self.overrun).then_some(offset as u32)
    }
}

impl Memory for Window {
    fn load(&mut self, address: Term, bits: u32) -> Term {
        self.offset(address, bits).map_or(Term::zero(bits), |low| self.bytes.slice(low, bits))
    }

    fn store(&mut self, address: Term, value: Term) {
        if let Some(low) = self.offset(address, value.width()) {
            self.bytes = self.bytes.splice(low, value);
        }
    }
}

fn cpu_of(state: &State) -> Cpu {
    let [cf, pf, zf, sf, of] = FLAG_BITS.map(|bit| Term::constant(1, (state.rflags >> bit).into()));
    Cpu {
        gpr: state.gpr.map(|value| Term::constant(64, value.into())),
        xmm: state.xmm.map(|value| Term::constant(128, value)),
        flags: Flags { cf, pf, zf, sf, of },
        code_base: Term::zero(64),
    }
}

fn memory_of(state: &State) -> Term {
    Term::from_lanes(state.memory.map(|byte| Term::constant(8, byte.into())))
}

/// Compares the bits that the model defines.
fn assert_agree(model: &Cpu, real: &State, what: &dyn Fn() -> String) {
    let terms = |cpu: &Cpu| {
        let Flags { cf, pf, zf, sf, of } = cpu.flags;
        [&cpu.gpr[..], &cpu.xmm, &[cf, pf, zf, sf, of]].concat()
    };
    for (index, (model, real)) in terms(model).into_iter().zip(terms(&cpu_of(real))).enumerate() {
        let agrees = model == real || model.equals(real).as_bool().is_none();
        assert!(agrees, "{}: register or flag {index} is {real:?}, not {model:?}", what());
    }
}

fn random_state(rng: &mut SmallRng) -> State {
    let vector = |rng: &mut SmallRng| {
        let bits = 8 << rng.random_range(0..4);
        (0..128 / bits).fold(0, |vector, _| vector << bits | edgy_value(rng, bits).to_u128())
    };
    let scalar = |rng: &mut SmallRng| {
        let bits = 8 << rng.random_range(0..4);
        (rng.random::<u128>() << bits | edgy_value(rng, bits).to_u128()) as u64
    };
    let (one_vector, one_scalar) = (vector(rng), scalar(rng));
    State {
        xmm: [(); 16].map(|()| if rng.random_ratio(1, 4) { one_vector } else { vector(rng) }),
        gpr: [(); 16].map(|()| if rng.random_ratio(1, 4) { one_scalar } else { scalar(rng) }),
        rflags: rng.random::<u64>() & FLAG_BITS.iter().map(|bit| 1 << bit).sum::<u64>(),
        memory: [vector(rng), vector(rng)].map(u128::to_le_bytes).concat().try_into().unwrap(),
    }
}

/// Points the memory operand at the last bytes of the window, or now and then a byte off.
fn aim(inst: &mut Instruction, state: &mut State, end: u64, rng: &mut SmallRng) -> u64 {
    let size = inst.memory_size().size() as u64;
    let address = end - size - 1 + [0, 1, 1, 1, 1, 1, 1, 2].choose(rng).unwrap();
    if inst.memory_base() == Register::None {
        inst.set_memory_displacement64(address);
    } else {
        inst.set_memory_index(Register::None);
        inst.set_memory_index_scale(1);
        if format!("{:?}", inst.mnemonic()).starts_with("Bt") && inst.op1_kind() == OpKind::Register {
            state.gpr[inst.op1_register().full_register().number()] = rng.random_range(-64..64i64) as u64;
        }
        state.gpr[inst.memory_base().number()] = address.wrapping_sub(inst.memory_displacement64());
    }
    address
}

struct Bench {
    sandbox: Sandbox,
    rng: SmallRng,
    forms: HashMap<&'static str, Vec<(&'static str, &'static Form)>>,
    forms_run: BTreeSet<&'static str>,
    /// How many trials the model left no register or memory undefined in, and how many it did.
    defined: usize,
    undefined: usize,
}

impl Bench {
    /// Returns false if `inst` is not modelled.
    fn trial(&mut self, mut inst: Instruction) -> bool {
        let Self { sandbox, rng, .. } = self;
        let mut state = random_state(rng);
        if let Some(last) = (0..inst.op_count()).find(|&n| inst.op_kind(n) == OpKind::Immediate8)
            && !format!("{:?}", inst.code()).ends_with("_1")
        {
            inst.set_immediate_u32(last, edgy_value(rng, 8).to_u128() as u32);
        }
        let has_memory = inst.op_kinds().any(|kind| kind == OpKind::Memory);
        let is_lea = inst.mnemonic() == Mnemonic::Lea;
        let address = (has_memory && !is_lea).then(|| aim(&mut inst, &mut state, sandbox.end(), rng));
        let mut encoder = Encoder::new(64);
        let (before, start) = (cpu_of(&state), sandbox.end() - WINDOW as u64);
        let (mut cpu, mut window) = (before.clone(), Window { bytes: memory_of(&state), start, overrun: false });
        let Ok(step) = cpu.step(&inst, &mut window) else { return false };
        if encoder.encode(&inst, 0).is_err()
            || (window.overrun
                && inst.op1_kind() == OpKind::Register
                && format!("{:?}", inst.mnemonic()).starts_with("Bt"))
        {
            return true;
        }
        let what = || format!("{inst} ({:?}) on {state:x?}", inst.code());
        let real = sandbox.run(&encoder.take_buffer(), &state);
        let holds = |condition: Term| condition.as_bool().unwrap();
        let signal = if window.overrun || holds(step.misaligned) {
            Some(libc::SIGSEGV)
        } else {
            holds(step.divide_error).then_some(libc::SIGFPE)
        };
        assert_eq!(real.as_ref().err().copied(), signal, "{}", what());
        let Ok(real) = real else { return true };
        assert_agree(&cpu, &real, &what);
        assert_ne!(window.bytes.equals(memory_of(&real)).as_bool(), Some(false), "{}", what());
        let is_defined = cpu.gpr.iter().chain(&cpu.xmm).chain([&window.bytes]).all(|term| term.as_const().is_some());
        *(if is_defined { &mut self.defined } else { &mut self.undefined }) += 1;

        let bits = 8 * inst.memory_size().size() as u32;
        let operand = |state: &State| match address {
            Some(address) => memory_of(state).slice(8 * (address - start) as u32, bits),
            None => {
                let value =
                    |register: Register, _, _| Some(if register.is_gpr() { state.gpr[register.number()] } else { 0 });
                Term::constant(64, is_lea.then(|| inst.virtual_address(1, 0, value)).flatten().unwrap_or(0).into())
            }
        };
        if address.is_some_and(|address| address + u64::from(bits / 8) > sandbox.end()) {
            return true;
        }
        for &(name, form) in self.forms.get(&*forms::mnemonic(&inst)).into_iter().flatten() {
            if let Some((after, stored)) = forms::apply(name, form, &inst, &before, operand(&state)) {
                assert_agree(&after, &real, &|| format!("{name} as {}", what()));
                assert!(stored.is_none_or(|bytes| bytes.equals(operand(&real)).as_bool() != Some(false)), "{name}");
                self.forms_run.insert(name);
            }
        }
        true
    }
}

fn is_modelled(form: &Form) -> bool {
    let args = form.slots().iter().map(|slot| match (slot.register, slot.memory_bits, slot.immediate_bits) {
        (Some(RegClass::Gpr), ..) => Arg::Reg(Term::fresh("gpr", 64)),
        (Some(RegClass::Xmm), ..) => Arg::Reg(Term::fresh("xmm", 128)),
        (_, Some(bits), _) => Arg::Mem(Term::fresh("memory", bits)),
        (.., bits) => Arg::Imm(Term::fresh("immediate", bits.unwrap())),
    });
    form.apply(&args.collect::<Vec<_>>(), &Flags::unknown()).is_ok()
}

#[test]
fn instructions_do_what_this_cpu_does() {
    let mut bench = Bench {
        sandbox: Sandbox::new(),
        rng: SmallRng::seed_from_u64(1),
        forms: HashMap::new(),
        forms_run: BTreeSet::new(),
        defined: 0,
        undefined: 0,
    };
    for (name, form) in FORMS.iter() {
        bench.forms.entry(&form.mnemonic).or_default().push((name, form));
    }
    let (mut encodings_run, mut skipped) = (0, BTreeSet::new());
    for ((code, _), examples) in encodings::examples(&mut bench.rng) {
        if !code.cpuid_features().iter().all(|&feature| encodings::is_present(feature)) {
            skipped.insert(forms::mnemonic(&examples[0]));
            continue;
        }
        let trial = |_| {
            let inst = *examples.choose(&mut bench.rng).unwrap();
            with_fresh_terms(|| bench.trial(inst))
        };
        let modelled = (0..TRIALS).map(trial).take_while(|&is_modelled| is_modelled).count();
        assert!(modelled == 0 || modelled == TRIALS, "{code:?} is modelled only for some operands");
        encodings_run += modelled / TRIALS;
    }
    assert!(encodings_run > 700, "only {encodings_run} encodings ran");
    // What the model leaves undefined agrees with any CPU.
    assert!(bench.undefined * 100 < bench.defined, "{} results are undefined, {} not", bench.undefined, bench.defined);
    let (skipped, missed): (BTreeSet<_>, BTreeSet<_>) = (FORMS.iter())
        .filter(|(name, form)| is_modelled(form) && !bench.forms_run.contains(name.as_str()))
        .map(|(name, _)| name)
        .partition(|&name| skipped.contains(&FORMS[name].mnemonic) && !FORMS[name].features().is_empty());
    assert!(missed.is_empty(), "no example of {missed:?}");
    println!("{encodings_run} encodings and {} forms ran", bench.forms_run.len());
    if !skipped.is_empty() {
        // Not `eprintln`, which a passing test would hide.
        writeln!(std::io::stderr(), "skipped, for want of a CPU feature: {skipped:?}").unwrap();
    }
}

#[test]
fn undefined_flags_and_junk_can_be_anything() {
    let apply = |name, args: &[Arg]| Form::named(name).unwrap().apply(args, &Flags::unknown()).unwrap();
    let can_vary = |term: Term| {
        let mut ones = Model::default();
        for variable in term.variables() {
            ones.set(variable.name().unwrap(), Bits::ones(variable.width()));
        }
        term.eval(&ones) != term.eval(&Model::default())
    };
    let three = Arg::Reg(Term::constant(64, 3));
    assert!(can_vary(apply("imulq_rm", &[three, three]).flags.zf));
    assert!(can_vary(apply("shlq_mi", &[three, Arg::Imm(Term::constant(8, 2))]).flags.of));
    assert!(can_vary(apply("movb_rm", &[three]).registers[0].above(8)));
    assert!(can_vary(apply("bsfl_rm", &[Arg::Reg(Term::zero(64))]).registers[0].above(32)));
    assert_eq!(apply("movl_rm", &[Arg::Reg(Term::ones(64))]).registers[0].as_u128(), Some(0xffff_ffff));
}
