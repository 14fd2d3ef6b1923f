//! Reading and writing values of a type, as loads and stores do.

use super::pool::pooled_lanes;
use super::{Access, Address, EffectKind, Lane, Lanes, Ordering, Shape, Site, Space, start_of};
use crate::dag::Node;
use crate::eval::inputs::{Function, Object, ObjectKind, Wanted};
use crate::eval::term::{Cone, Format, Sign, Term};
use crate::ir::{AtomicOrdering, Endian, MemOperand, ValueType};

impl<'t> Site<'_, 't> {
    /// The node's memory operand for its load, or for its store.
    pub(crate) fn access(&self, is_store: bool) -> Option<&'t MemOperand> {
        self.node
            .payload()?
            .accesses()
            .iter()
            .find(|access| if is_store { access.is_store() } else { access.is_load() })
    }

    /// Where an access of `len` bytes starts. It has undefined behaviour at poison, and in an old DAG
    /// also if it wraps round the end of memory.
    fn locate(
        &mut self,
        pointer: Lane<'t>,
        len: u64,
        access: Option<&MemOperand>,
    ) -> Option<Address<'t>> {
        let mut address =
            Address::new(self.context, pointer.bits, access.map_or(0, MemOperand::address_space))?;
        let is_argument =
            |access: &MemOperand| access.is_store() && access.pointer() == Some("stack");
        if let Some(index) = self.temporary_at(address) {
            address.space = Space::Temporary(index);
        } else if address.object.is_none() && !self.is_effect && access.is_some_and(is_argument) {
            return Some(Address { space: Space::Arguments, ..address });
        }
        self.trap_if(pointer.poison);
        if !self.block.options.is_new && !address.within_object().is_some_and(Term::is_constant) {
            self.trap_if(!pointer.bits.less(pointer.bits.like(-i128::from(len)), Sign::Unsigned));
        }
        Some(address)
    }

    /// The value of type `ty` at `pointer`.
    pub(crate) fn load(&mut self, pointer: Lane<'t>, ty: ValueType) -> Option<Lanes<'t>> {
        let (shape, access) = (self.context.shape(ty)?, self.access(false));
        if access.is_some_and(|access| access.pointer() == Some("got")) {
            return shape.recast(&[pointer], Endian::Little);
        }
        let len = shape.bits().div_ceil(u8::BITS);
        let address = self.locate(pointer, len.into(), access)?;
        let endian = if shape.bits() <= u8::BITS && shape.lanes == 1 {
            Endian::Little
        } else {
            self.context.endian()
        };
        let bytes = match self.context.object(address).cloned() {
            Some(table) if table.kind == ObjectKind::Table => {
                let arguments =
                    [start_of(address.object?, pointer.width()), address.within_object()?];
                return shape.recast(
                    &[self.context.apply(Function::TableEntry, shape.bits(), &arguments).into()],
                    endian,
                );
            }
            Some(pool) if pool.kind == ObjectKind::Pool => {
                self.pooled_bytes(&pool.name, address, len)?
            }
            _ => self.stored_bytes(address, ty, len, endian),
        };
        self.note_effect(address, len.into(), access, &[]);
        let padded = Shape::scalar(u8::BITS * len);
        let mut lanes = match padded.bits() - shape.bits() {
            0 => shape.recast(&bytes, endian)?,
            padding => {
                let whole = padded.recast(&bytes, endian)?[0];
                // LLVM takes the bits that fill a scalar's last byte for zeros, as it stores them. Through
                // a temporary it also reads a vector as a scalar, and passes over those bits.
                let is_temporary = matches!(address.space, Space::Temporary(_));
                let is_bad = self.terms().bit(shape.lanes == 1 && !is_temporary)
                    & !whole.bits.extract(shape.bits(), padding).is_zero();
                shape.recast(
                    &[whole.resize(shape.bits(), Sign::Unsigned).poison_if(is_bad)],
                    endian,
                )?
            }
        };
        // A value out of bounds is poison, and the dump does not show the bounds.
        if !self.block.options.is_new {
            let metadata = access.into_iter().flat_map(|access| access.metadata.split(", "));
            for bounds in
                metadata.filter(|item| item.starts_with("!range") || item.starts_with("!nofpclass"))
            {
                for lane in &mut lanes {
                    *lane = lane.poison_if(self.context.opaque(self.node, bounds, 1, &[lane.bits]));
                }
            }
        }
        Some(lanes.into_iter().map(|lane| lane.poison_if(pointer.poison)).collect())
    }

    fn stored_bytes(
        &mut self,
        address: Address<'t>,
        ty: ValueType,
        len: u32,
        endian: Endian,
    ) -> Vec<Lane<'t>> {
        let (options, precedents) = (self.block.options, self.precedents);
        let (event, mut past) = self.event();
        if options.ordering == Ordering::AsLowered && !precedents.may_be_late(self.node, address) {
            past.calls = self.block.calls;
        }
        let calls = past.calls;
        let mut bytes =
            self.block.memory.load(self.context, self.node, (event, past), address, len.into());
        let width = ty.element().bits().unwrap_or(1) as u32;
        let may_be_merged = options.has_doubts && options.is_new && self.is_stack_argument(address);
        for (number, byte) in (0..).zip(&mut bytes) {
            let own = address.plus(number.into());
            if !options.is_new && precedents.racy_bytes.contains(&(self.node.index, own.offset)) {
                *byte = self.undefined_lane(u8::BITS);
            } else if let Some(unknown) = self.written_by_unknown(own) {
                *byte = unknown;
            } else if may_be_merged && !precedents.argument_bytes.contains(&own.key()) {
                // Stack arguments that lie side by side are merged, and the log does not show their offsets.
                *byte = self.doubted([*byte].into())[0];
            } else if let Some(repeat) = self.repeated_volatile_read(own, calls) {
                *byte = repeat;
            } else if let Some(&Function::Memory { space, .. }) = self.context.function(byte.bits) {
                if precedents.trusts_invariance(self.node)
                    || precedents.invariant_bytes.contains(&own.key())
                {
                    let first_contents = Function::Memory { calls: 0, space };
                    byte.bits = self.context.apply(first_contents, u8::BITS, &[own.term()]);
                }
                let position = number % width.div_ceil(u8::BITS);
                let wanted = Wanted { position, width, format: Format::of(ty), endian };
                self.context.wanted.entry(byte.bits).or_insert(wanted);
            }
        }
        bytes
    }

    /// The address may also be a choice between two arguments.
    fn is_stack_argument(&self, address: Address<'t>) -> bool {
        Cone::new(self.terms(), [address.base]).terms().iter().any(|term| {
            let function = self.context.function(*term);
            matches!(function, Some(Function::Object(Object { kind: ObjectKind::Frame(..0), .. })))
        })
    }

    /// A volatile load need not read what the one before has read.
    fn repeated_volatile_read(&mut self, byte: Address<'t>, calls: u32) -> Option<Lane<'t>> {
        let is_effect = |node: Node<'_>| node.memory().is_some_and(is_observable);
        self.access(false).filter(|access| is_observable(access))?;
        let memory = &self.block.memory;
        let is_same = |access: &&Access<'t>| access.covers(byte) && access.past.calls == calls;
        let last_store = memory.stores.iter().filter(is_same).map(|store| store.event).max();
        let reads = memory
            .loads
            .iter()
            .filter(is_same)
            .filter(|load| is_effect(load.node) && Some(load.event) > last_store);
        let earlier = reads.count().checked_sub(1).filter(|earlier| *earlier > 0)?;
        // Each repeat has a memory of its own, which is numbered down from the last address space.
        Some(
            self.context
                .apply(
                    Function::Memory { calls, space: u32::MAX - earlier as u32 },
                    u8::BITS,
                    &[byte.term()],
                )
                .into(),
        )
    }

    /// The bytes of a pooled constant from `address` on.
    fn pooled_bytes(
        &mut self,
        text: &str,
        address: Address<'t>,
        len: u32,
    ) -> Option<Vec<Lane<'t>>> {
        let width = address.base.width();
        let lanes: Lanes<'t> = match self.context.pooled_address(text, width) {
            Some(global) => [Lane::from(global)].into(),
            None => match pooled_lanes(text) {
                Some(lanes) => lanes
                    .iter()
                    .map(|lane| match lane.defined() {
                        Some(bits) => self.terms().constant(bits.clone()).into(),
                        None => self.undefined(lane.bits.width(), text).into(),
                    })
                    .collect(),
                None => {
                    let byte = |number| {
                        self.context
                            .opaque(self.node, "pool", u8::BITS, &[address.plus(number).term()])
                            .into()
                    };
                    return Some((0..len.into()).map(byte).collect());
                }
            },
        };
        let (all, start) = (self.bytes_of(&lanes)?, address.within_object()?);
        (0..len)
            .map(|number| {
                let index = start + start.like(number.into());
                match index.value() {
                    // A wider load than the constant is aligned, and its other bytes are not used.
                    Some(index) => Some(
                        all.get(index.clamped() as usize)
                            .copied()
                            .unwrap_or_else(|| self.undefined_lane(u8::BITS)),
                    ),
                    None => Lane::pick(&all, index.into()),
                }
            })
            .collect()
    }

    /// In the order of their addresses. Zeros fill the last byte of a scalar. Anything fills that of a
    /// vector, and that of an `undef`, which LLVM does not store at all.
    fn bytes_of(&mut self, lanes: &[Lane<'t>]) -> Option<Vec<Lane<'t>>> {
        let shape = Shape::of_lanes(lanes)?;
        let (len, padded) =
            (shape.bits().div_ceil(u8::BITS), shape.bits().next_multiple_of(u8::BITS));
        let endian =
            if len == 1 && shape.lanes == 1 { Endian::Little } else { self.context.endian() };
        let lanes: Lanes<'t> = match lanes {
            _ if padded == shape.bits() => lanes.into(),
            [scalar] if !self.block.is_undef(*scalar) => {
                [scalar.resize(padded, Sign::Unsigned)].into()
            }
            _ => [self.any_resize(Shape::scalar(shape.bits()).recast(lanes, endian)?[0], padded)]
                .into(),
        };
        Some(Shape { lanes: len as usize, width: u8::BITS }.recast(&lanes, endian)?.into_vec())
    }

    pub(crate) fn store(&mut self, pointer: Lane<'t>, lanes: &[Lane<'t>]) -> Option<Lanes<'t>> {
        let (bytes, access) = (self.bytes_of(lanes)?, self.access(true));
        let address = self.locate(pointer, bytes.len() as u64, access)?;
        let (bytes, event) = (self.as_stored_before(address, bytes), self.event());
        self.block.memory.store(self.node, event, address, bytes.clone());
        self.note_effect(address, bytes.len() as u64, access, &bytes);
        self.done()
    }

    /// The terms that the old DAG has stored there, if they are provably the same. Otherwise each later
    /// load that may see the store would have a new term, and the solver would have to go through them all.
    fn as_stored_before(&mut self, address: Address<'t>, bytes: Vec<Lane<'t>>) -> Vec<Lane<'t>> {
        /// A block seldom stores to one place more often.
        const MOST_STORES: usize = 4;
        if self.block.options.ordering == Ordering::Apart || self.block.has_new_store {
            return bytes;
        }
        let before = self.precedents.stored.get(&address.key());
        let Some(before) =
            before.filter(|before| !before.contains(&bytes) && before.len() <= MOST_STORES)
        else {
            return bytes;
        };
        let is_same = |old: &[Lane<'t>], part: fn(&Lane<'t>) -> Term<'t>| {
            let [old, new] = [old, &bytes].map(|all| self.terms().concat(all.iter().map(part)));
            old == new || self.context.details.rule_out(!old.equals(new))
        };
        match before.iter().find(|old| old.len() == bytes.len() && is_same(old, |byte| byte.bits)) {
            Some(old) if is_same(old, |byte| byte.poison) => old.clone(),
            Some(old) => old.iter().zip(&bytes).map(|(old, new)| new.with(old.bits)).collect(),
            None => {
                self.block.has_new_store = true;
                bytes
            }
        }
    }

    /// A volatile or atomic access is an effect. One that orders other accesses counts as a call.
    fn note_effect(
        &mut self,
        address: Address<'t>,
        len: u64,
        access: Option<&MemOperand>,
        stored: &[Lane<'t>],
    ) {
        let Some(access) = access.filter(|access| is_observable(access)) else { return };
        let adjective = access
            .ordering()
            .map_or("volatile".into(), |ordering| format!("{ordering:?} atomic").to_lowercase());
        let title = format!("the {adjective} {}", if stored.is_empty() { "load" } else { "store" });
        let mut operands = vec![("the address".into(), [Lane::from(address.term())].into())];
        if !stored.is_empty() {
            operands.push(("the bytes".into(), stored.into()));
        }
        let is_fence = !matches!(
            access.ordering(),
            None | Some(AtomicOrdering::Unordered | AtomicOrdering::Monotonic)
        );
        self.add_effect(EffectKind::Access, title, operands, is_fence).access =
            Some((address, len));
    }

    /// Ends the life of the object at `pointer`, so that what was stored there is no output.
    pub(crate) fn end_lifetime(&mut self, pointer: Lane<'t>) -> Option<Lanes<'t>> {
        let object = Address::new(self.context, pointer.bits, 0)?.object?;
        self.block.lifetime_ends.push((object, self.past.clone()));
        self.done()
    }
}

fn is_observable(access: &MemOperand) -> bool {
    access.is_volatile() || access.ordering().is_some()
}
