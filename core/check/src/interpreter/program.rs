//! What the interpreter reads from a function once, for all of its runs.

use super::builtins::Builtin;
use super::callee::Callee;
use super::promises::Promises;
use super::stop::{Run, Stop};
use crate::sameness::attributes::{self, Role};
use crate::sameness::surroundings::own_attributes;
use hashbrown::{HashMap, HashSet};
use mirplug_abi::{
    AttributePlace, Inst, MemoryFlags, Opcode as Op, Operand, OperandKind, PointerSize, Reg, TailKind, Type,
};
use mirplug_ir::llvm_ir::{Argument, Attribute, Construct, IrType};
use mirplug_ir::{Function, Operations};
use mirplug_text::ll::{self, Resolver, SymbolKind};
use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

/// The step limit does not count lanes.
const MAX_LANES: u16 = 1024;
/// The kinds of metadata that change no meaning.
const HINTS: [&str; 7] = ["annotation", "dbg", "DIAssignID", "nontemporal", "prof", "srcloc", "unpredictable"];
/// Those that say which pointers do not alias.
const ALIAS_PROMISES: [&str; 5] = ["alias.scope", "invariant.group", "noalias", "tbaa", "tbaa.struct"];

/// What the attributes and the metadata of one instruction say.
#[derive(Default)]
pub(super) struct Notes {
    /// Those of a call and of its callee's declaration, each with the inputs that it is about.
    pub attributes: Vec<(Attribute, Range<usize>)>,
    pub of_results: Promises,
    /// By input, up to the last that has any.
    pub of_inputs: Vec<Promises>,
    /// The promises that cannot be tried.
    pub reliances: Vec<Rc<str>>,
    pub restricts_aliasing: bool,
    /// Whether it loads from memory that it says nobody changes.
    pub is_invariant: bool,
    pub tail: TailKind,
    pub builtin: Option<Builtin>,
    callee: OnceCell<Callee>,
}

pub(super) struct Program<'a> {
    pub f: &'a Function,
    pub operations: &'a Operations,
    /// Those of the function, its parameters and its result.
    pub attributes: Vec<Attribute>,
    /// The registers that the brackets of a call read and write. Both they and the call put those back.
    pub stack_pointers: HashSet<Reg>,
    notes: HashMap<Inst, Notes>,
    /// The registers and stack objects that a lifetime starts on.
    marked_slots: HashSet<(OperandKind, u32)>,
}

fn is_modelled(f: &Function, ty: Type) -> bool {
    let lane_fits = if ty.holds_pointers() {
        let PointerSize { bits, index_bits } = f.layout().pointer_size(ty.size);
        (32..=64).contains(&bits) && index_bits == bits
    } else {
        ty.size <= if ty.holds_floats() { 64 } else { 128 }
    };
    lane_fits && !ty.is_scalable() && ty.lanes <= MAX_LANES
}

/// The key of the function that a call of LLVM IR names.
pub(super) fn direct_callee(f: &Function, inst: Inst) -> Option<String> {
    let second = f.operands(inst).iter().filter(|operand| !operand.is_def()).nth(1)?;
    let is_direct = matches!(f.inst(inst).opcode, Op::G_CALL | Op::G_INVOKE) && second.kind == OperandKind::GLOBAL;
    is_direct.then(|| ll::global_key(ll::operand_text(f, *second)))
}

impl<'a> Program<'a> {
    pub fn new(f: &'a Function, operations: &'a Operations) -> Run<Self> {
        let (attributes, (notes, marked_slots)) = (own_attributes(f), Default::default());
        let is_bracket = f.target().opcodes_with("call-frame");
        let brackets = f.all_insts().filter(|&inst| is_bracket(f.inst(inst).opcode)).map(|inst| f.opcode_info(inst));
        let stack_pointers = brackets.flat_map(|info| f.target().implicit_uses(info).iter().copied()).collect();
        let mut program = Self { f, operations, attributes, stack_pointers, notes, marked_slots };
        for inst in f.all_insts().filter(|&inst| !f.inst(inst).opcode.is_debug()) {
            for &operand in f.operands(inst) {
                if !is_modelled(f, f.type_of(operand)) {
                    return Err(Stop::Unsupported(format!("values of type {:?}", f.type_of(operand))));
                } else if operand.is_reg() && operand.value != 0 {
                    return Err(Stop::Unsupported("sub-registers among generic code".into()));
                }
            }
            let notes = Notes::of(f, inst);
            if notes.builtin == Some(Builtin::StartLifetime) {
                program.marked_slots.extend(f.operands(inst).last().map(|slot| (slot.kind, slot.id)));
            }
            program.notes.insert(inst, notes);
        }
        Ok(program)
    }

    pub fn notes(&self, inst: Inst) -> &Notes {
        &self.notes[&inst]
    }

    /// An instruction that is not run, as something that is called.
    pub fn callee(&self, inst: Inst) -> &Callee {
        self.notes(inst).callee.get_or_init(|| Callee::of(self.f, inst, self.notes(inst)))
    }

    pub fn starts_dead(&self, slot: Operand) -> bool {
        self.marked_slots.contains(&(slot.kind, slot.id))
    }

    pub fn droppable_callees(&self) -> BTreeSet<String> {
        let calls = self.f.all_insts().filter(|&inst| self.f.inst(inst).opcode == Op::G_CALL);
        calls.map(|inst| self.callee(inst)).filter(|it| it.is_droppable).map(|it| it.action.what.clone()).collect()
    }

    pub fn attributes_at(&self, place: AttributePlace) -> impl Iterator<Item = &Attribute> {
        self.attributes.iter().filter(move |attribute| attribute.place == place)
    }

    /// What the function promises of a parameter, or of its result.
    pub fn promises_at(&self, place: AttributePlace) -> Promises {
        let mut promises = Promises::default();
        let own = self.attributes_at(place).filter(|attribute| attributes::role(attribute) == Role::ValuePromise);
        own.for_each(|attribute| _ = promises.add_attribute(attribute));
        promises
    }
}

impl Notes {
    fn of(f: &Function, inst: Inst) -> Self {
        let mut notes = Self { builtin: Builtin::of(f, inst), ..Self::default() };
        let (construct, details) = (f.construct_of(inst), f.details(inst));
        let attachments = details.map(|it| &it.attachments).into_iter().chain(construct.map(|(_, own)| own));
        attachments.flatten().for_each(|it| notes.add_metadata(f, f.text(it.kind), f.text(it.node)));
        for access in f.accesses(inst) {
            let text = f.text(access.metadata);
            let attachments = ll::split_attachments(text).unwrap_or_else(|| vec![("", text)]);
            attachments.into_iter().for_each(|(kind, node)| notes.add_metadata(f, kind, node));
            notes.is_invariant |= access.flags.has(MemoryFlags::INVARIANT);
            let promised = access.flags & (MemoryFlags::INVARIANT | MemoryFlags::DEREFERENCEABLE);
            notes.reliances.extend(promised.names().map(|name| format!("`{name}` on an access").into()));
        }
        let groups = &f.module().attribute_groups;
        if let Some((Construct::Call(call), _)) = construct {
            let callee = direct_callee(f, inst);
            let first = usize::from(callee.is_none() && call.assembly.get().is_none());
            let places = places_of(first, call.arguments.iter().map(|argument| register_count(f, argument)));
            // A declaration's linkage is among its attributes, and says nothing of a call.
            let declared = match callee.and_then(|key| ll::symbol(f, &key)).map(|symbol| symbol.kind) {
                Some(SymbolKind::Function { attributes, .. }) => attributes,
                _ => Vec::new(),
            };
            let declared = declared.iter().filter(|it| attributes::role(it) != Role::Unknown || it.key == "convergent");
            // What the declaration says is true of any call, so it is no promise of this one's.
            let own_count = notes.reliances.len();
            declared.for_each(|it| notes.add_attribute(f, it, &places));
            notes.reliances.truncate(own_count);
            groups.expand(&call.attributes).for_each(|it| notes.add_attribute(f, it, &places));
            notes.tail = call.tail;
        } else if let Some(details) = details {
            let arguments = f.operands(inst).iter().filter(|it| !it.is_def() && it.kind != OperandKind::INTRINSIC);
            let places = places_of(0, arguments.map(|argument| argument.is_reg().into()));
            groups.expand(&details.attributes).for_each(|attribute| notes.add_attribute(f, attribute, &places));
        }
        notes
    }

    fn add_metadata(&mut self, f: &Function, kind: &str, node: &str) {
        if HINTS.contains(&kind) || ll::node_integers(f, node).and_then(|it| self.of_results.add(kind, &it)).is_some() {
            return;
        }
        self.restricts_aliasing |= ALIAS_PROMISES.contains(&kind);
        self.is_invariant |= matches!(kind, "invariant.load" | "invariant.group");
        let mut resolver = Resolver::new(f);
        let content = resolver.resolve(node);
        // Two such nodes may look alike and name two scopes. A loop's is distinct only so that it is not merged.
        let own_name = if resolver.met_distinct_node && kind != "llvm.loop" { node } else { "" };
        self.reliances.push(format!("`!{kind} {own_name}{content}`").into());
    }

    fn add_attribute(&mut self, f: &Function, attribute: &Attribute, places: &[Range<usize>]) {
        let inputs = places.get(attribute.place.0 as usize).cloned().unwrap_or_default();
        let is_tried = match attributes::role(attribute) {
            Role::ValuePromise if attribute.place == AttributePlace::RESULT => {
                self.of_results.add_attribute(attribute).is_some()
            }
            Role::ValuePromise => {
                self.of_inputs.resize(self.of_inputs.len().max(inputs.end), Promises::default());
                self.of_inputs[inputs.clone()].iter_mut().all(|own| own.add_attribute(attribute).is_some())
            }
            Role::OtherPromise => false,
            _ => true,
        };
        if !is_tried {
            self.restricts_aliasing |= attribute.key == "noalias" && attribute.place == AttributePlace::RESULT;
            self.reliances.push(attributes::identity(attribute, &mut Resolver::new(f)).into());
        }
        self.attributes.push((attribute.clone(), inputs));
    }
}

fn register_count(f: &Function, argument: &Argument) -> usize {
    let count = |&ty: &IrType| f.types().leaf_count(ty);
    match argument {
        Argument::Value(ty) | Argument::WrappedValue(ty) => count(ty),
        Argument::ValueList(types) => types.iter().map(count).sum(),
        Argument::Metadata(_) => 0,
    }
}

/// The inputs of each argument, from how many each has.
fn places_of(first: usize, counts: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
    counts.scan(first, |next, count| Some(std::mem::replace(next, *next + count)..*next)).collect()
}
