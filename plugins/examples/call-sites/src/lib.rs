//! Records each call's return address and source line in the section `call_sites`. Run it at `pre-emit` or `last`.
//!
//! ```c
//! struct call_site { int32_t return_address, file; uint32_t line; };  // The first two count from themselves.
//! extern const struct call_site __start_call_sites[], __stop_call_sites[];
//! ```

use mirplug_sdk::{Record, prelude::*};

mirplug_sdk::export!(CallSites);

struct CallSites;

impl Pass for CallSites {
    const INFO: PassInfo = PassInfo::new("call-sites", "Record each call's return address and source line")
        .stage(Stage::POST_RA)
        .asks_llvm();

    fn new(_: &Target, _: &Options) -> Result<Self> {
        Ok(Self)
    }

    fn run(&self, f: &mut Function) -> Result {
        // Nothing returns to a tail call.
        let calls = f.all_insts().filter(|inst| inst.has(Properties::CALL) && !inst.has(Properties::RETURN));
        for call in calls.map(InstRef::id).collect::<Vec<_>>() {
            let (source, return_address) = (f.source(call)?.unwrap_or_default(), f.label_after(call)?);
            let record = Record::new(4).relative(return_address).string(&source.file).integer(4, source.line.into());
            f.add_record("call_sites", &record)?;
            count("calls recorded", 1);
        }
        Ok(())
    }
}
