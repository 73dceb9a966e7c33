//! One instruction. Each step returns `None` if LLVM IR has no form for it.

use super::Writer;
use super::inlined::is_constant;
use crate::ll::WEAK;
use crate::ll::constructs::put_attachments;
use crate::ll::flags::{allowed_flags, put_flags};
use crate::ll::types::put_type;
use crate::output::Output;
use mirplug_abi::{
    Block, FloatPredicate, Inst, InstFlags, IntPredicate, MemoryFlags, Opcode, Operand, Ordering, Properties,
};
use mirplug_ir::Syntax;
use mirplug_ir::llvm_ir::Construct;

impl Writer<'_> {
    #[inline(always)]
    pub(super) fn instruction(&mut self, inst: Inst) -> Option<()> {
        let (opcode, operands) = (self.f.inst(inst).opcode, self.f.operands(inst));
        match opcode {
            _ if opcode == Opcode::COPY || is_constant(self.f, inst) => return Some(()),
            Opcode::G_ARGUMENTS => return self.arguments(inst),
            Opcode::G_UNMERGE_VALUES => return self.unmerge(inst),
            Opcode::G_BUILD_VECTOR | Opcode::G_SPLAT_VECTOR | Opcode::G_CONCAT_VECTORS => return self.assemble(inst),
            Opcode::G_INTRINSIC | Opcode::G_INTRINSIC_W_SIDE_EFFECTS => return self.intrinsic(inst),
            Opcode::G_ALLOCA
            | Opcode::G_CALL
            | Opcode::G_INVOKE
            | Opcode::G_LANDING_PAD
            | Opcode::G_OPAQUE
            | Opcode::G_RETURN
            | Opcode::G_UNREACHABLE
            | Opcode::DBG_RECORD => return self.construct(inst),
            Opcode::G_ATOMIC_CMPXCHG_WITH_SUCCESS => return self.compare_exchange(inst),
            Opcode::G_LOAD | Opcode::G_STORE => self.load_or_store(inst)?,
            Opcode::G_BR if self.follows_condition(inst) => return Some(()),
            Opcode::G_BR | Opcode::G_BRCOND => self.branch(inst)?,
            Opcode::G_SWITCH => self.switch(operands),
            Opcode::G_STEP_VECTOR if operands[1].value != 1 => return None,
            Opcode::G_PHI => self.phi(inst),
            Opcode::G_SHUFFLE_VECTOR => self.shuffle(operands)?,
            Opcode::G_ICMP | Opcode::G_FCMP => self.compare(inst)?,
            Opcode::G_PTR_ADD | Opcode::G_ELEMENT_PTR => self.element_pointer(inst),
            _ => match self.operations.of_opcode(opcode).map(|row| (row.name, row.syntax))? {
                (_, Syntax::Other) => return None,
                (_, Syntax::Call) => return self.intrinsic(inst),
                (name, Syntax::Atomic) => self.read_modify_write(inst, name)?,
                (name, syntax) => self.computation(inst, name, syntax)?,
            },
        }
        if let Some(details) = self.f.details(inst) {
            put_attachments(&mut self.out, self.f, &details.attachments);
        }
        self.end_line(inst);
        Some(())
    }

    #[inline(always)]
    pub(super) fn end_line(&mut self, inst: Inst) {
        if let Some(location) = self.f.inst(inst).debug_location.get() {
            self.out.put_between(", !dbg ", self.f.text(location), "");
        }
        self.out.push(b'\n');
    }

    /// `  %result = keyword flags `.
    #[inline(always)]
    fn start(&mut self, inst: Inst, keyword: &str) {
        self.assign(&self.f.operands(inst)[0]);
        self.out.put(keyword);
        self.flags(inst);
        self.out.push(b' ');
    }

    /// Those of an instruction's flags that LLVM IR allows on it.
    #[inline(always)]
    pub(super) fn flags(&mut self, inst: Inst) {
        if self.f.inst(inst).flags != InstFlags::NONE {
            put_flags(&mut self.out, allowed_flags(self.f, self.operations, inst));
        }
    }

    /// `T a, b`.
    #[inline(always)]
    fn pair(&mut self, a: &Operand, b: &Operand) -> Option<()> {
        self.typed(a);
        self.out.put(", ");
        self.value(b);
        (self.f.type_of(*a) == self.f.type_of(*b)).then_some(())
    }

    fn computation(&mut self, inst: Inst, name: &str, syntax: Syntax) -> Option<()> {
        let operands = self.f.operands(inst);
        self.start(inst, name);
        if syntax == Syntax::Binary {
            return self.pair(&operands[1], &operands[2]);
        }
        self.typed_list(&operands[1..]);
        if syntax == Syntax::Cast {
            self.out.put(" to ");
            self.type_of(&operands[0]);
        }
        Some(())
    }

    fn compare(&mut self, inst: Inst) -> Option<()> {
        let operands = self.f.operands(inst);
        let (keyword, predicate) = match self.f.inst(inst).opcode {
            Opcode::G_ICMP => ("icmp", IntPredicate(operands[1].value as u8).name()),
            _ => ("fcmp", FloatPredicate(operands[1].value as u8).name()),
        };
        self.start(inst, keyword);
        self.out.put_between("", predicate, " ");
        self.pair(&operands[2], &operands[3])
    }

    fn element_pointer(&mut self, inst: Inst) {
        let operands = self.f.operands(inst);
        self.start(inst, "getelementptr");
        match (self.f.construct(operands[1]), operands[1].name()) {
            (Some(&(Construct::Element(ty), _)), _) => put_type(&mut self.out, self.f.types(), ty),
            (_, text) => self.out.put(text.map_or("i8", |text| self.f.text(text))),
        }
        self.out.put(", ");
        self.typed_list(&operands[1 + usize::from(!operands[1].is_reg())..]);
    }

    fn follows_condition(&self, inst: Inst) -> bool {
        self.f.inst(inst).prev.get().is_some_and(|prev| self.f.inst(prev).opcode == Opcode::G_BRCOND)
    }

    fn branch(&mut self, inst: Inst) -> Option<()> {
        let record = self.f.inst(inst);
        self.out.put("  br ");
        self.typed_list(self.f.operands(inst));
        if record.opcode == Opcode::G_BRCOND {
            let otherwise = record.next.get().filter(|&next| self.f.inst(next).opcode == Opcode::G_BR)?;
            self.out.put(", ");
            self.typed(&self.f.operands(otherwise)[0]);
        }
        Some(())
    }

    fn switch(&mut self, operands: &[Operand]) {
        self.out.put("  switch ");
        self.typed_list(&operands[..2]);
        self.out.put(" [\n");
        for case in operands[2..].chunks(2) {
            self.out.put("    ");
            self.typed_list(case);
            self.out.push(b'\n');
        }
        self.out.put("  ]");
    }

    /// LLVM IR wants an entry for each edge, and a switch can have several to one block.
    fn phi(&mut self, inst: Inst) {
        let (block, operands) = (self.f.inst(inst).block, self.f.operands(inst));
        self.start(inst, "phi");
        self.type_of(&operands[0]);
        let first_entry = self.out.len();
        for entry in operands[1..].chunks(2) {
            for _ in 0..self.edge_count(Block(entry[1].id), block) {
                if self.out.len() > first_entry {
                    self.out.push(b',');
                }
                self.out.put(" [ ");
                self.value(&entry[0]);
                self.out.put(", %");
                self.block_name(Block(entry[1].id));
                self.out.put(" ]");
            }
        }
    }

    fn edge_count(&mut self, from: Block, to: Block) -> usize {
        let f = self.f;
        let backwards = std::iter::successors(f.block(from).last.get(), |&later| f.inst(later).prev.get());
        let terminators = backwards.take_while(|&end| f.opcode_info(end).properties.has(Properties::TERMINATOR));
        let targets = terminators.flat_map(|end| f.operands(end)).filter_map(|operand| operand.as_block());
        if f.block(from).last.get().is_none_or(|last| f.inst(last).opcode != Opcode::G_SWITCH) {
            return targets.filter(|&target| target == to).count();
        }
        // A switch is counted once for all its successors, since each of them may have phis.
        if self.switch_edges.insert((from, Block::NONE), 0).is_none() {
            targets.for_each(|target| *self.switch_edges.entry((from, target)).or_default() += 1);
        }
        self.switch_edges.get(&(from, to)).copied().unwrap_or(0)
    }

    fn load_or_store(&mut self, inst: Inst) -> Option<()> {
        let (operands, access) = (self.f.operands(inst), self.f.accesses(inst).first()?);
        let is_load = operands[0].is_def();
        if is_load {
            self.assign(&operands[0])
        } else {
            self.out.put("  ")
        }
        self.out.put(if is_load { "load " } else { "store " });
        self.out.put(if access.ordering == Ordering::NOT_ATOMIC { "" } else { "atomic " });
        self.volatility(inst)?;
        if is_load {
            self.type_of(&operands[0])
        } else {
            self.typed(&operands[0])
        }
        self.out.put(", ");
        self.typed(&operands[1]);
        self.access_details(inst).filter(|()| access.ty == self.f.type_of(operands[0]))
    }

    fn read_modify_write(&mut self, inst: Inst, name: &str) -> Option<()> {
        let operands = self.f.operands(inst);
        self.assign(&operands[0]);
        self.out.put("atomicrmw ");
        self.volatility(inst)?;
        self.out.put_between("", name, " ");
        self.typed_list(&operands[1..]);
        self.access_details(inst)
    }

    fn compare_exchange(&mut self, inst: Inst) -> Option<()> {
        let (results, inputs) = self.f.operands(inst).split_at(2);
        let (pair, is_weak) = (self.helper(), self.f.text(self.f.accesses(inst).first()?.target_flags) == WEAK);
        self.out.put_between("  ", &pair, if is_weak { " = cmpxchg weak " } else { " = cmpxchg " });
        self.volatility(inst)?;
        self.typed_list(inputs);
        self.access_details(inst)?;
        self.end_line(inst);
        self.extract_leaves(inst, &self.struct_of(results), &pair, results);
        Some(())
    }

    fn volatility(&mut self, inst: Inst) -> Option<()> {
        self.out.put(if self.f.accesses(inst).first()?.flags.has(MemoryFlags::VOLATILE) { "volatile " } else { "" });
        Some(())
    }

    fn access_details(&mut self, inst: Inst) -> Option<()> {
        let access = self.f.accesses(inst).first()?;
        if let Some(scope) = access.scope.get() {
            self.out.put_between(" syncscope(", self.f.text(scope), ")");
        }
        for ordering in
            [access.ordering, access.failure_ordering].into_iter().filter(|&ordering| ordering != Ordering::NOT_ATOMIC)
        {
            self.out.put_between(" ", ordering.name(), "");
        }
        if access.align != 0 {
            self.out.put(", align ");
            self.out.put_number(access.align);
        }
        if let Some(metadata) = access.metadata.get() {
            self.out.put_between(", ", self.f.text(metadata), "");
        }
        Some(())
    }
}
