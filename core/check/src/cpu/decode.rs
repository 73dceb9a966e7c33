//! Sorts each instruction into a copy, a computation or an event, and finds its form.

use super::isa::{Isa, Meaning};
use super::lanes;
use super::registers::{Kind, Location, Part, Registers};
use super::symbols::{Owners, symbol};
use super::terms::{Access, Form, Slot, Symbol};
use mirplug_abi::{Opcode as Op, Properties as P, *};
use mirplug_ir::Function;
use mirplug_target::{AddressForm, AddressPart};
use std::rc::Rc;

/// A value that an instruction reads.
#[derive(Clone)]
pub(super) enum Source {
    Register(Part),
    Undefined(usize),
    /// An undefined register that one instruction reads twice, as the `xor` that clears it does.
    Repeated(usize),
    Number(i64),
    Symbol(Symbol, i64),
    /// The page of such an address if this is set, or else its place in that.
    Page(bool, Symbol, i64),
}

/// The parts of an address. It is their sum.
pub(super) struct Place {
    pub terms: Vec<(Source, Extension, u32)>,
    pub offset: i64,
    /// The register that gets the base plus this much.
    pub update: Option<(Part, i64)>,
}

pub(super) struct Operation {
    pub form: Rc<Form>,
    pub inputs: Vec<Source>,
    pub outputs: Vec<Part>,
    /// A register that it claims to write all of, and how many bytes it does. LLVM takes the others for undefined.
    pub undefined: Option<(Location, usize)>,
    pub place: Option<Place>,
    pub meaning: Option<Meaning>,
    pub is_swappable: bool,
    /// Whether it loads what nothing writes.
    pub is_invariant: bool,
    /// Whether it works on each active lane of a GPU by itself.
    pub is_per_lane: bool,
}

pub(super) enum Action {
    Nothing,
    /// The parts of the result, each with its start. What none covers is undefined.
    Assemble(Part, Vec<(usize, Source)>),
    /// `SUBREG_TO_REG` of virtual registers.
    Widen(Part, Part),
    Compute(Operation),
    Jump(Block),
    /// It is taken if the operation's result is true, or with the flag false.
    Branch(Operation, bool, Block),
    Effect(Operation),
}

pub(super) struct Decoder<'a> {
    pub f: &'a Function,
    pub registers: &'a Registers,
    pub owners: Owners<'a>,
}

/// With one of these, an operation has several right results.
const RELAXED: InstFlags = InstFlags::REASSOCIATE
    .with(InstFlags::CONTRACT)
    .with(InstFlags::APPROXIMATE)
    .with(InstFlags::ALLOW_RECIPROCAL)
    .with(InstFlags::NO_SIGNED_ZEROS)
    .with(InstFlags::NO_NANS)
    .with(InstFlags::NO_INFS);

impl Decoder<'_> {
    pub fn source(&self, operand: Operand) -> Option<Source> {
        Some(match (operand.reg(), operand.as_imm()) {
            (Some(_), _) => {
                let part = self.registers.part(self.f, operand)?;
                if operand.reg_flags().has(RegFlags::UNDEF) {
                    Source::Undefined(part.size)
                } else {
                    Source::Register(part)
                }
            }
            (_, Some(number)) if operand.flags == 0 => Source::Number(number),
            _ => symbol(self.f, operand, self.owners),
        })
    }

    /// None if the model has no place for it.
    pub fn action(&self, inst: Inst) -> Option<Action> {
        let (f, opcode, operands) = (self.f, self.f.inst(inst).opcode, self.f.operands(inst));
        let (properties, part) =
            (f.opcode_info(inst).properties, |index| self.registers.part(f, *operands.get(index)?));
        let at = |index: usize| Some(self.registers.span(operands.get(index)?.sub_reg())?.start);
        let from = |index: usize| self.source(*operands.get(index)?);
        let explicit = operands.iter().filter(|operand| !operand.is_implicit()).count();
        // On a GPU, a copy to or from a condition converts it.
        let holds_bytes = |part: Part| part.is_plain && !(self.is_gpu() && part.kind == Kind::Special);
        let is_plain = (0..explicit).all(|index| !operands[index].is_reg() || part(index).is_some_and(holds_bytes));
        let target = operands.iter().find_map(|operand| operand.as_block());
        Some(match opcode {
            _ if properties.has(P::UNDESCRIBED) || (self.is_gpu() && !lanes::is_modelled(f, inst)) => return None,
            Op::CFI_INSTRUCTION | Op::BUNDLE | Op::PHI => Action::Nothing,
            Op::KILL if operands.iter().all(|operand| operand.vreg().is_none()) => Action::Nothing,
            _ if opcode.is_debug() => Action::Nothing,
            _ if properties.has(P::GENERIC) => return None,
            Op::IMPLICIT_DEF => Action::Assemble(part(0)?, Vec::new()),
            Op::COPY | Op::KILL if is_plain => Action::Assemble(part(0)?, vec![(0, from(1)?)]),
            Op::INSERT_SUBREG if is_plain => Action::Assemble(part(0)?, vec![(0, from(1)?), (at(3)?, from(2)?)]),
            Op::REG_SEQUENCE => {
                let parts = (1..explicit).step_by(2).map(|index| Some((at(index + 1)?, from(index)?)));
                Action::Assemble(part(0)?, parts.collect::<Option<_>>()?)
            }
            Op::SUBREG_TO_REG if at(3)? == 0 && operands[0].vreg().is_some() => Action::Widen(part(0)?, part(2)?),
            Op::SUBREG_TO_REG if at(3)? == 0 && is_plain => {
                Action::Assemble(Part { size: part(2)?.size, ..part(0)? }, vec![(0, from(2)?)])
            }
            _ if properties.has(P::BRANCH) && !properties.has(P::INDIRECT_BRANCH | P::CALL) => match target {
                Some(to) if properties.has(P::BARRIER) && explicit == 1 => Action::Jump(to),
                Some(to) if !operands.iter().any(|it| it.is_def()) && !properties.has(P::BARRIER) => {
                    self.branch(inst, to)?
                }
                _ => return None,
            },
            _ if self.is_effect(inst) => Action::Effect(self.operation(inst, true)?),
            _ => self
                .operation(inst, false)
                .map(Action::Compute)
                .or_else(|| self.operation(inst, true).map(Action::Effect))?,
        })
    }

    fn is_gpu(&self) -> bool {
        self.registers.isa == Isa::Amdgcn
    }

    /// Every access of a GPU is an effect.
    fn address_form(&self, inst: Inst) -> Option<&'static AddressForm> {
        let is_held = |form: &&AddressForm| {
            let parts = [form.offset, form.scale, form.is_shifted, form.is_signed];
            self.are_encoded_as_written(inst, parts.into_iter().filter_map(AddressPart::get))
        };
        self.f.target().address_form(self.f.inst(inst).opcode).filter(|_| !self.is_gpu()).filter(is_held)
    }

    /// LLVM encodes an immediate that its field does not hold as some other, so the model must not compute with it.
    fn are_encoded_as_written(&self, inst: Inst, mut places: impl Iterator<Item = usize>) -> bool {
        let (opcode, operands) = (self.f.inst(inst).opcode, self.f.operands(inst));
        let number = |index: usize| operands.get(index)?.as_imm();
        places.all(|index| number(index).is_none_or(|value| self.f.target().field_holds(opcode, index, value)))
    }

    fn meaning(&self, inst: Inst) -> Option<Meaning> {
        let meaning = self.registers.isa.meaning(self.f, inst, |operand| self.registers.is_zero(operand))?;
        self.are_encoded_as_written(inst, 0..self.f.operands(inst).len()).then_some(meaning)
    }

    fn is_effect(&self, inst: Inst) -> bool {
        let (f, record, properties) = (self.f, self.f.inst(inst), self.f.opcode_info(inst).properties);
        let sets_mode = |operand: &Operand| {
            let is_special = self.registers.part(f, *operand).is_some_and(|part| part.kind == Kind::Special);
            operand.is_def() && is_special && operand.vreg().is_none() && Reg(operand.id) != f.target().flags_register
        };
        let has_address = self.address_form(inst).is_some();
        if let Some(Meaning::Stack(_)) = self.meaning(inst) {
            return has_address;
        }
        properties.has(P::SIDE_EFFECTS | P::CALL | P::TERMINATOR | P::META)
            || (self.is_gpu() && lanes::is_pinned(f, inst))
            || record.opcode.target_index().is_none() && record.opcode != Op::COPY
            || f.target().opcodes_with("call-frame")(record.opcode)
            || (properties.has(P::MAY_LOAD | P::MAY_STORE) && !has_address)
            || (properties.has(P::MAY_RAISE_FP_EXCEPTION) && !record.flags.has(InstFlags::NO_FP_EXCEPT))
            || !f.accesses(inst).iter().all(MemoryAccess::is_simple)
            || f.operands(inst).iter().any(|operand| sets_mode(operand) || operand.kind == OperandKind::REGISTER_MASK)
    }

    fn branch(&self, inst: Inst, to: Block) -> Option<Action> {
        let mut test = self.operation(inst, false)?;
        let form = Rc::get_mut(&mut test.form)?;
        let code =
            form.slots.iter_mut().find_map(|slot| if let Slot::Immediate(code) = slot { Some(code) } else { None });
        let is_inverted = self.registers.isa.normalize_branch(self.f.target(), &mut form.opcode, code);
        Some(Action::Branch(test, is_inverted, to))
    }

    fn operation(&self, inst: Inst, is_effect: bool) -> Option<Operation> {
        let (f, record, info) = (self.f, self.f.inst(inst), self.f.opcode_info(inst));
        let (target, operands, meaning) = (f.target(), f.operands(inst), self.meaning(inst));
        let is_access = info.properties.has(P::MAY_LOAD | P::MAY_STORE) && !matches!(meaning, Some(Meaning::Stack(_)));
        let shape = self.address_form(inst).filter(|_| is_effect || is_access || meaning.is_some());
        let update = shape.filter(|it| it.updates_base()).and_then(|shape| {
            let is_tied = |index: &usize| target.operand_infos(info).get(*index).is_some_and(|it| it.tie != 0);
            shape
                .base
                .get()
                .filter(is_tied)
                .map(|base| usize::from(target.operand_infos(info).as_slice()[base].tie) - 1)
        });
        let (mut slots, mut inputs, mut outputs) = (Vec::new(), Vec::new(), Vec::<Part>::new());
        let implicitly_reads = |reg: Reg| {
            let uses =
                operands.iter().filter(|it| it.is_use() && it.is_implicit() && !it.reg_flags().has(RegFlags::UNDEF));
            reg.is_physical() && uses.filter_map(|it| it.reg()).any(|own| own.is_physical() && target.overlap(own, reg))
        };
        let mut undefined = None;
        let mut is_runnable = !is_effect && !record.flags.has(RELAXED);
        for (index, &operand) in operands.iter().enumerate() {
            let is = |part: fn(&AddressForm) -> AddressPart| {
                !is_effect && shape.is_some_and(|shape| part(shape).get() == Some(index))
            };
            let slot = match operand.reg() {
                _ if is(|it| it.base) || (!is_effect && update == Some(index)) => Slot::Base,
                _ if is(|it| it.offset) || is(|it| it.is_shifted) || is(|it| it.is_signed) => Slot::Immediate(0),
                _ if is(|it| it.scale) => Slot::Immediate(1),
                _ if is(|it| it.index) || is(|it| it.segment) => Slot::Fixed(Reg::NONE),
                Some(reg) if reg == Reg::NONE || self.registers.is_zero(operand) => Slot::Fixed(reg),
                Some(reg) => {
                    let part = self.registers.part(f, operand)?;
                    let declared =
                        if operand.is_def() { target.implicit_defs(info) } else { target.implicit_uses(info) };
                    // With 32 lanes, `$vcc_lo` stands for `$vcc`. SDWA ties what it keeps of its result.
                    let is_declared =
                        |&own: &Reg| own == reg || (self.is_gpu() && reg.is_physical() && target.overlap(own, reg));
                    let is_extra =
                        operand.is_implicit() && !declared.iter().any(is_declared) && operand.tie == 0 && !is_effect;
                    // The allocator adds such operands to say what is live. The machine takes no notice.
                    let is_written =
                        outputs.iter().any(|output| output.locations.iter().any(|it| part.locations.contains(it)));
                    if is_extra
                        && part.kind != Kind::Special
                        && (operand.is_use() || is_written || !info.properties.has(P::PSEUDO))
                    {
                        let is_narrow =
                            |it: &&Part| it.locations == part.locations && it.start == 0 && it.size < part.size.min(4);
                        if operand.is_def() && part.kind == Kind::General && !implicitly_reads(reg) {
                            undefined =
                                outputs.iter().find(is_narrow).map(|it| (it.locations[0], it.size)).or(undefined);
                        }
                        continue;
                    }
                    is_runnable &= part.is_plain && part.size <= 16;
                    let is_named =
                        operand.is_implicit() || !part.is_plain || (self.is_gpu() && lanes::may_index(f, inst));
                    let named = if reg.is_physical() && is_named { reg } else { Reg::NONE };
                    if operand.is_def() {
                        let slot = Slot::Output(part.size, named);
                        outputs.push(part);
                        slot
                    } else {
                        let is_transfer = info.properties.has(P::RETURN | P::CALL | P::INDIRECT_BRANCH);
                        let is_alike =
                            |it: &&Operand| it.is_use() && (it.id, it.sub_reg()) == (operand.id, operand.sub_reg());
                        inputs.push(match self.source(operand)? {
                            // LLVM also marks so a register that is read in part, and a return address.
                            Source::Undefined(_)
                                if implicitly_reads(reg) || (is_transfer && !operand.is_implicit()) =>
                            {
                                Source::Register(part.clone())
                            }
                            Source::Undefined(size) if operands.iter().filter(is_alike).count() > 1 => {
                                Source::Repeated(size)
                            }
                            source => source,
                        });
                        Slot::Input(part.size, named)
                    }
                }
                None if operand.as_block().is_some() && info.properties.has(P::BRANCH) => Slot::Target,
                None if operand.as_block().is_some() && record.opcode == Op::INLINEASM_BR => Slot::Target,
                None => match self.source(operand)? {
                    Source::Number(number) => Slot::Immediate(number),
                    Source::Symbol(Symbol::Other(text) | Symbol::Global(text), offset) if is_effect => {
                        Slot::Text(format!("{text} {offset}"))
                    }
                    symbol => {
                        is_runnable = false;
                        inputs.push(symbol);
                        Slot::Input(8, Reg::NONE)
                    }
                },
            };
            slots.push(slot);
        }
        let ordered = f.accesses(inst).iter().filter(|access| !access.is_simple());
        slots.extend(ordered.map(|it| {
            let is_volatile = it.flags.has(MemoryFlags::VOLATILE);
            Slot::Text(format!("{is_volatile} {:?} {:?} {}", it.ordering, it.failure_ordering, f.text(it.scope)))
        }));
        let stated =
            f.accesses(inst).iter().map(|it| (f.layout().lane_bits(it.ty) as usize * it.ty.lane_count()).div_ceil(8));
        let width = shape.map(|it| it.width.into()).filter(|&it| it != 0).or(stated.max()).unwrap_or(0);
        let width = if matches!(meaning, Some(Meaning::Transfer)) && width == 0 { 8 } else { width };
        let access =
            (is_access && shape.is_some()).then_some(Access { width, is_store: info.properties.has(P::MAY_STORE) });
        let place = match shape {
            Some(shape) if is_effect => self.place(operands, shape, None),
            Some(shape) => Some(self.place(operands, shape, update)?),
            None => None,
        };
        let is_swappable =
            target.opcodes_with("swappable")(record.opcode) && slots[1..3].iter().all(|it| *it == slots[1]);
        let is_swappable = is_swappable && matches!(slots[1], Slot::Input(..));
        let form = Rc::new(Form { opcode: record.opcode, slots, access, is_runnable: is_runnable && width <= 64 });
        let is_immutable = |&it: &Operand| {
            it.kind == OperandKind::CONSTANT_POOL
                || f.stack_object(it).is_some_and(|it| it.flags.has(StackObjectFlags::IMMUTABLE))
        };
        let is_stated = matches!(f.accesses(inst), [only] if only.flags.has(MemoryFlags::INVARIANT));
        let is_invariant = access.is_some_and(|it| !it.is_store) && (is_stated || operands.iter().any(is_immutable));
        let is_per_lane = self.is_gpu() && lanes::is_per_lane(f, inst);
        Some(Operation { form, inputs, outputs, undefined, place, meaning, is_swappable, is_invariant, is_per_lane })
    }

    fn place(&self, operands: &[Operand], shape: &AddressForm, update: Option<usize>) -> Option<Place> {
        let operand = |part: AddressPart| operands.get(part.get()?).copied();
        let is_on = |part| operand(part).is_some_and(|flag| flag.value != 0);
        let program_counter = super::isa::register(self.f.target(), "rip");
        let is_there = |it: &Operand| it.reg().is_none_or(|reg| reg != Reg::NONE && reg != program_counter);
        let plain = |part| operand(part).filter(is_there).map(|it| (it, Extension::NONE, 1));
        let extension = match (shape.index_bits, is_on(shape.is_signed)) {
            (32, true) => Extension::SIGN_32,
            (32, false) => Extension::ZERO_32,
            _ => Extension::NONE,
        };
        let scale = operand(shape.scale)
            .map_or(if is_on(shape.is_shifted) { shape.width.into() } else { 1 }, |it| it.value as u32);
        let index = operand(shape.index).filter(is_there).map(|it| (it, extension, scale));
        let count = operand(shape.offset).and_then(Operand::as_imm).map(|it| it.wrapping_mul(shape.offset_unit.into()));
        let parts = [plain(shape.base), plain(shape.offset).filter(|_| count.is_none()), index, plain(shape.segment)];
        let terms =
            parts.into_iter().flatten().map(|(it, extension, scale)| Some((self.source(it)?, extension, scale)));
        let terms: Vec<_> = terms.collect::<Option<_>>()?;
        let is_address = |(source, extension, _): &(Source, Extension, u32)| match source {
            Source::Register(part) => part.size == 8 || part.kind == Kind::Special || *extension != Extension::NONE,
            _ => true,
        };
        let update = match update {
            // An update by a register or by the size of the access has no offset.
            Some(index) => Some((self.registers.part(self.f, operands[index])?, count?)),
            None => None,
        };
        let offset = if shape.is_post_indexed() { 0 } else { count.unwrap_or(0) };
        terms.iter().all(is_address).then_some(Place { terms, offset, update })
    }
}

impl Part {
    pub fn is(&self, whole: Reg) -> bool {
        self.locations[..] == [Location::Whole(whole)]
    }
}
