//! `mirplug target`: what a description says of an opcode, a register or a class.

use crate::args::Describe;
use crate::failure::{Failure, print};
use mirplug_abi::{Namespace, Opcode, OperandInfo, Reg, RegClass, Role, SetId};
use mirplug_host::TargetSpec;
use mirplug_target::{BACK_ENDS, Subtarget, nearest};

const SEARCHED: [Namespace; 3] = [Namespace::OPCODE, Namespace::REGISTER, Namespace::CLASS];
/// Longer lists are cut short, unless `--all` is given.
const MOST_NAMES: usize = 24;

pub fn run(args: &Describe) -> Result<(), Failure> {
    let (spec, name) = (args.target.spec(), args.name.trim_start_matches('$'));
    let triples = if spec.triple.is_empty() { BACK_ENDS.to_vec() } else { vec![spec.triple.as_str()] };
    let (targets, errors): (Vec<_>, Vec<_>) = triples
        .into_iter()
        .map(|triple| {
            Subtarget::get(&TargetSpec::new(triple, &spec.cpu, &spec.features).described_in(spec.descriptions.clone()))
        })
        .partition(Result::is_ok);
    let targets: Vec<&Subtarget> = targets.into_iter().flatten().collect();
    match (targets.first(), errors.into_iter().next()) {
        (None, Some(Err(error))) => return Err(Failure::message(error)),
        (Some(target), _) if !target.is_described() => {
            return Err(Failure::message(format_args!(
                "there is no description of {}; see `mirplug setup`",
                spec.triple
            )));
        }
        _ => {}
    }
    let limit = if args.all { usize::MAX } else { MOST_NAMES };
    let mut pages: Vec<String> = Vec::new();
    for &target in &targets {
        let page = Page { target, limit };
        let find = |space| target.find(space, name).filter(|&number| number != 0 || space == Namespace::OPCODE);
        // A shared opcode is the same everywhere.
        let opcode =
            find(Namespace::OPCODE).map(Opcode).filter(|opcode| opcode.target_index().is_some() || pages.is_empty());
        pages.extend(opcode.map(|opcode| page.opcode(opcode)));
        pages.extend(find(Namespace::REGISTER).map(|number| page.register(Reg(number))));
        pages.extend(find(Namespace::CLASS).map(|number| page.class(RegClass(number as u16))));
    }
    if pages.is_empty() { Err(unknown(name, &targets, limit)) } else { print(&pages.join("\n")) }
}

fn unknown(name: &str, targets: &[&Subtarget], limit: usize) -> Failure {
    let names = || targets.iter().flat_map(|target| SEARCHED.into_iter().flat_map(|space| target.names(space)));
    let lower = name.to_ascii_lowercase();
    let mut containing: Vec<&str> = names().filter(|known| known.to_ascii_lowercase().contains(&lower)).collect();
    containing.sort_by_key(|known| (!known.to_ascii_lowercase().starts_with(&lower), known.len(), *known));
    containing.dedup();
    let near = nearest(name, names()).filter(|near| !containing.contains(near));
    let hint = list(near.into_iter().chain(containing), limit);
    let hint = if hint.is_empty() { hint } else { format!("; near names: {hint}") };
    Failure::message(format_args!("there is no opcode, register or class `{name}`{hint}"))
}

fn list(names: impl Iterator<Item = impl AsRef<str>>, limit: usize) -> String {
    let names: Vec<String> = names.map(|name| name.as_ref().to_owned()).collect();
    match names.split_at_checked(limit) {
        Some((shown, rest @ [_, ..])) => format!("{} and {} more, which --all shows", shown.join(" "), rest.len()),
        _ => names.join(" "),
    }
}

struct Page {
    target: &'static Subtarget,
    limit: usize,
}

impl Page {
    fn name(&self, space: Namespace, number: impl Into<u32>) -> &'static str {
        self.target.name(space, number.into()).unwrap_or_default()
    }

    fn title(&self, name: &str, sort: &str) -> String {
        format!("{name}: {sort} of {} in LLVM {}\n", self.target.arch.as_str(), self.target.llvm_version())
    }

    fn line(&self, label: &str, names: impl Iterator<Item = impl AsRef<str>>) -> String {
        let names = list(names, self.limit);
        if names.is_empty() { names } else { format!("  {label}: {names}\n") }
    }

    fn registers(&self, label: &str, registers: impl Iterator<Item = Reg>) -> String {
        self.line(label, registers.map(|reg| format!("${}", self.name(Namespace::REGISTER, reg.0))))
    }

    fn all_registers(&self) -> impl Iterator<Item = Reg> {
        (1..self.target.registers.len() as u32).map(Reg)
    }

    /// The names of the sets in `space` that have `member`.
    fn traits(&self, space: Namespace, member: usize) -> impl Iterator<Item = &'static str> {
        let has_member = move |set: u32| self.target.set_contains(SetId(set as u16), member);
        self.target.names(space).filter(move |name| self.target.find(space, name).is_some_and(has_member))
    }

    fn opcode(&self, opcode: Opcode) -> String {
        let (target, info) = (self.target, self.target.opcode_info(opcode));
        let mut page = self.title(self.name(Namespace::OPCODE, opcode.0), "an opcode");
        for (index, operand) in target.operand_infos(info).iter().enumerate() {
            let direction = if index < info.def_count.into() { "def" } else { "use" };
            let range = target.immediate_range(opcode, index).map(|range| format!(", {range}")).unwrap_or_default();
            page += &format!("  operand {index}: {direction} {}{range}\n", self.operand(operand));
        }
        let related = target.names(Namespace::RELATION).filter_map(|relation| {
            let other = target.related(target.find(Namespace::RELATION, relation)?, opcode)?;
            Some(format!("{relation}={}", self.name(Namespace::OPCODE, other.0)))
        });
        page + &self.registers("implicit defs", target.implicit_defs(info).iter().copied())
            + &self.registers("implicit uses", target.implicit_uses(info).iter().copied())
            + &self.line("properties", info.properties.names())
            + &self.line(
                "traits",
                opcode.target_index().into_iter().flat_map(|index| self.traits(Namespace::OPCODE_TRAIT, index)),
            )
            + &self.line("related", related)
            + &self.line("bytes", (info.size != 0).then(|| info.size.to_string()).into_iter())
    }

    fn operand(&self, operand: &OperandInfo) -> String {
        let named = |label, space, number: u16| (number != 0).then(|| format!("{label} {}", self.name(space, number)));
        let role = match operand.role {
            Role::TYPED => format!("register of type {}", char::from(b'A' + operand.type_index)),
            role => role.name().to_owned(),
        };
        let details = [
            named("class", Namespace::CLASS, self.target.operand_class(operand).0),
            named("name", Namespace::OPERAND, operand.name.0),
            named("type", Namespace::OPERAND_TYPE, operand.target_type.0),
            operand.tie.checked_sub(1).map(|tied| format!("tied to {tied}")),
        ];
        [role]
            .into_iter()
            .chain(details.into_iter().flatten())
            .chain(operand.flags.names().map(Into::into))
            .collect::<Vec<_>>()
            .join(", ")
    }

    fn register(&self, reg: Reg) -> String {
        let target = self.target;
        let classes = (1..target.classes.len() as u16).filter(|&class| target.class_contains(RegClass(class), reg));
        let convention = target.convention();
        let is_reserved = convention.as_ref().is_some_and(|convention| convention.reserves(reg));
        let is_saved = convention
            .is_some_and(|convention| convention.callee_saved.iter().any(|&saved| target.overlap(saved, reg)));
        let roles = [(is_reserved, "reserved"), (is_saved, "callee-saved"), (reg == target.flags_register, "flags")];
        self.title(&format!("${}", self.name(Namespace::REGISTER, reg.0)), "a register")
            + &self
                .registers("aliases", self.all_registers().filter(|&other| other != reg && target.overlap(reg, other)))
            + &self.line("classes", classes.map(|class| self.name(Namespace::CLASS, class)))
            + &self.line("in a C function", roles.into_iter().filter(|(holds, _)| *holds).map(|(_, role)| role))
    }

    fn class(&self, class: RegClass) -> String {
        let info = self.target.class_info(class);
        self.title(self.name(Namespace::CLASS, class.0), "a register class")
            + &format!("  bits: {}\n  allocatable: {}\n", info.bits, if info.allocatable == 0 { "no" } else { "yes" })
            + &self.registers("members", self.all_registers().filter(|&reg| self.target.class_contains(class, reg)))
            + &self.line("traits", self.traits(Namespace::CLASS_TRAIT, class.index()))
    }
}
