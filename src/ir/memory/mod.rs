//! Memory operands: what a node reads or writes, and how.

mod spell;

use alloc::boxed::Box;
use alloc::format;
use alloc::vec::Vec;

use super::ValueType;

/// A target's byte order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Endian {
    /// The least significant byte has the lowest address.
    Little,
    /// The most significant byte has the lowest address.
    Big,
}

/// How an extending load fills the bits above those it reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Extension {
    /// With anything: `anyext`.
    Any,
    /// With the sign: `sext`.
    Sign,
    /// With zeros: `zext`.
    Zero,
}

/// How an indexed access also updates its base address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Indexing {
    /// Adds the offset, then accesses.
    PreInc,
    /// Subtracts the offset, then accesses.
    PreDec,
    /// Accesses, then adds the offset.
    PostInc,
    /// Accesses, then subtracts the offset.
    PostDec,
}

/// The ordering of an atomic access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AtomicOrdering {
    /// `unordered`.
    Unordered,
    /// `monotonic`, which C and Rust call relaxed.
    Monotonic,
    /// `acquire`.
    Acquire,
    /// `release`.
    Release,
    /// `acq_rel`.
    AcqRel,
    /// `seq_cst`.
    SeqCst,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Trait {
    Volatile = 1,
    NonTemporal = 2,
    Dereferenceable = 4,
    Invariant = 8,
    Load = 16,
    Store = 32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Size {
    Unknown,
    Bits(u32),
    ScalableBits(u32),
}

/// Which LLVMs spell an operand this way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Era {
    /// `LD4[%p](align=8)`
    Bracketed,
    /// `(load 4 from %ir.p)`
    Bytes,
    /// `(load (s32) from %ir.p)`
    Typed,
}

/// The parts that few operands have, all as spelled.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Rare {
    /// Each quoted and followed by a space.
    pub(crate) target_flags: Box<str>,
    pub(crate) scope: Option<Box<str>>,
    /// A size that is not a plain scalar, such as `(p0)` or `(<4 x s32>)`.
    pub(crate) size: Option<Box<str>>,
    /// Each after a comma: `, expanding`.
    pub(crate) suffixes: Box<str>,
}

/// A node's access to memory.
///
/// ```
/// use selection_dag::{Extension, MemOperand, ValueType};
///
/// let access = MemOperand::load(ValueType::I16)
///     .with_pointer("%ir.p")
///     .with_align(1)
///     .with_extension(Extension::Zero);
/// assert_eq!(access.to_string(), "(load (s16) from %ir.p, align 1), zext from i16");
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MemOperand {
    pub(crate) era: Era,
    pub(crate) traits: u8,
    pub(crate) size: Size,
    pub(crate) ordering: Option<AtomicOrdering>,
    pub(crate) failure_ordering: Option<AtomicOrdering>,
    pub(crate) pointer: Option<Box<str>>,
    pub(crate) offset: i64,
    /// The exponents of the two alignments, where they print.
    pub(crate) align: Option<u8>,
    pub(crate) base_align: Option<u8>,
    /// With its separators: `, !tbaa !0`.
    pub(crate) metadata: Box<str>,
    pub(crate) address_space: u32,
    /// The type in memory. Text only names it for an extension or a truncation.
    pub(crate) ty: Option<ValueType>,
    pub(crate) extension: Option<Extension>,
    pub(crate) truncating: bool,
    pub(crate) indexing: Option<Indexing>,
    pub(crate) rare: Option<Box<Rare>>,
}

impl MemOperand {
    /// A read of a `ty`, aligned to its size.
    pub fn load(ty: ValueType) -> Self {
        Self::new(Trait::Load as u8, ty)
    }

    /// A write of a `ty`, aligned to its size.
    pub fn store(ty: ValueType) -> Self {
        Self::new(Trait::Store as u8, ty)
    }

    /// A read and a write of a `ty`, as in an atomic update.
    pub fn load_store(ty: ValueType) -> Self {
        Self::new(Trait::Load as u8 | Trait::Store as u8, ty)
    }

    fn new(traits: u8, ty: ValueType) -> Self {
        let bits = ty.bits().and_then(|bits| u32::try_from(bits.next_multiple_of(8)).ok());
        let size = match bits {
            Some(bits) if ty.is_scalable() => Size::ScalableBits(bits),
            Some(bits) => Size::Bits(bits),
            None => Size::Unknown,
        };
        let mut access = Self { traits, size, ty: Some(ty), ..Self::blank(Era::Typed) };
        access.set_base_align(access.size_bytes().unwrap_or(1).next_power_of_two());
        access
    }

    pub(crate) fn blank(era: Era) -> Self {
        Self {
            era,
            traits: 0,
            size: Size::Unknown,
            ordering: None,
            failure_ordering: None,
            pointer: None,
            offset: 0,
            align: None,
            base_align: None,
            metadata: Box::default(),
            address_space: 0,
            ty: None,
            extension: None,
            truncating: false,
            indexing: None,
            rare: None,
        }
    }

    /// Says what is accessed, as it should print: `%ir.p`, `%stack.0`, `@g`, `constant-pool`.
    #[must_use]
    pub fn with_pointer(self, pointer: &str) -> Self {
        Self { pointer: Some(pointer.into()), ..self }
    }

    /// Sets the offset in bytes from the pointer, which may lower the access's alignment.
    #[must_use]
    pub fn with_offset(mut self, offset: i64) -> Self {
        let base = self.base_align();
        self.offset = offset;
        self.set_base_align(base);
        self
    }

    /// Sets the [alignment of the pointer](Self::base_align), in bytes. An offset can leave the
    /// access itself less aligned.
    ///
    /// # Panics
    /// Unless `bytes` is a power of two.
    #[must_use]
    pub fn with_align(mut self, bytes: u64) -> Self {
        assert!(bytes.is_power_of_two(), "an alignment should be a power of two, not {bytes}");
        self.set_base_align(bytes);
        self
    }

    /// Sets the type in memory, and with it the size, as when an access is narrowed or split. The
    /// pointer keeps its alignment.
    #[must_use]
    pub fn with_type(mut self, ty: ValueType) -> Self {
        let base = self.base_align();
        (self.ty, self.size) = (Some(ty), Self::new(0, ty).size);
        if let Some(rare) = &mut self.rare {
            rare.size = None;
        }
        self.rare.take_if(|rare| **rare == Rare::default());
        self.set_base_align(base);
        self
    }

    /// Says that the number of bytes accessed is not known, as for a gather.
    #[must_use]
    pub fn with_unknown_size(mut self) -> Self {
        let base = self.base_align();
        self.size = Size::Unknown;
        self.set_base_align(base);
        self
    }

    /// Sets the address space.
    #[must_use]
    pub fn with_address_space(self, address_space: u32) -> Self {
        Self { address_space, ..self }
    }

    /// Adds IR metadata, as it should print: `!tbaa !0`.
    #[must_use]
    pub fn with_metadata(self, metadata: &str) -> Self {
        Self { metadata: format!("{}, {metadata}", self.metadata).into(), ..self }
    }

    /// Makes the access atomic.
    #[must_use]
    pub fn with_ordering(self, ordering: AtomicOrdering) -> Self {
        Self { ordering: Some(ordering), ..self }
    }

    /// Gives a compare-and-swap its ordering on failure.
    #[must_use]
    pub fn with_failure_ordering(self, ordering: AtomicOrdering) -> Self {
        Self { failure_ordering: Some(ordering), ..self }
    }

    /// Sets the synchronisation scope of an atomic access, such as `singlethread`.
    #[must_use]
    pub fn with_scope(mut self, scope: &str) -> Self {
        self.rare.get_or_insert_default().scope = Some(scope.into());
        self
    }

    /// Makes a load extend what it reads to the node's type.
    #[must_use]
    pub fn with_extension(self, extension: Extension) -> Self {
        Self { extension: Some(extension), ..self }
    }

    /// Makes the access indexed.
    #[must_use]
    pub fn with_indexing(self, indexing: Indexing) -> Self {
        Self { indexing: Some(indexing), ..self }
    }

    /// Adds a suffix of a masked access, a gather or a scatter, as it should print: `expanding`,
    /// `compressing`, `signed scaled offset`.
    #[must_use]
    pub fn with_suffix(mut self, suffix: &str) -> Self {
        let rare = self.rare.get_or_insert_default();
        rare.suffixes = format!("{}, {suffix}", rare.suffixes).into();
        self
    }

    /// Makes a store truncate its value to the type in memory.
    #[must_use]
    pub fn truncating(self) -> Self {
        Self { truncating: true, ..self }
    }

    /// Marks the access `volatile`.
    #[must_use]
    pub fn volatile(self) -> Self {
        self.with(Trait::Volatile)
    }

    /// Marks the access `non-temporal`.
    #[must_use]
    pub fn non_temporal(self) -> Self {
        self.with(Trait::NonTemporal)
    }

    /// Marks the memory `dereferenceable`.
    #[must_use]
    pub fn dereferenceable(self) -> Self {
        self.with(Trait::Dereferenceable)
    }

    /// Marks the memory `invariant`.
    #[must_use]
    pub fn invariant(self) -> Self {
        self.with(Trait::Invariant)
    }

    fn with(self, added: Trait) -> Self {
        Self { traits: self.traits | added as u8, ..self }
    }

    pub(crate) fn has(&self, wanted: Trait) -> bool {
        self.traits & wanted as u8 != 0
    }

    /// Whether memory is read.
    pub fn is_load(&self) -> bool {
        self.has(Trait::Load)
    }

    /// Whether memory is written.
    pub fn is_store(&self) -> bool {
        self.has(Trait::Store)
    }

    /// Whether the access is volatile.
    pub fn is_volatile(&self) -> bool {
        self.has(Trait::Volatile)
    }

    /// Whether the access is non-temporal.
    pub fn is_non_temporal(&self) -> bool {
        self.has(Trait::NonTemporal)
    }

    /// Whether the memory is dereferenceable.
    pub fn is_dereferenceable(&self) -> bool {
        self.has(Trait::Dereferenceable)
    }

    /// Whether the memory is invariant.
    pub fn is_invariant(&self) -> bool {
        self.has(Trait::Invariant)
    }

    /// Whether this is a truncating store.
    pub fn is_truncating(&self) -> bool {
        self.truncating
    }

    /// The number of bytes accessed, at `vscale` 1, if it is known.
    pub fn size_bytes(&self) -> Option<u64> {
        match self.size {
            Size::Unknown => None,
            Size::Bits(bits) | Size::ScalableBits(bits) => Some(bits.div_ceil(8).into()),
        }
    }

    /// The alignment of the access itself, in bytes.
    pub fn align(&self) -> u64 {
        match self.align {
            // Older LLVMs print the pointer's alignment here, so the offset still applies.
            Some(exponent) => common_alignment(1 << exponent, self.offset),
            None => common_alignment(
                1 << 62,
                self.size_bytes().unwrap_or(1).max(1) as i64 | self.offset,
            ),
        }
    }

    /// What is accessed, as it prints, without the offset.
    pub fn pointer(&self) -> Option<&str> {
        self.pointer.as_deref()
    }

    /// The offset in bytes from the pointer.
    pub fn offset(&self) -> i64 {
        self.offset
    }

    /// The address space.
    pub fn address_space(&self) -> u32 {
        self.address_space
    }

    /// The ordering, if the access is atomic.
    pub fn ordering(&self) -> Option<AtomicOrdering> {
        self.ordering
    }

    /// The ordering of a compare-and-swap on failure.
    pub fn failure_ordering(&self) -> Option<AtomicOrdering> {
        self.failure_ordering
    }

    /// The synchronisation scope, unless it is the whole system.
    pub fn scope(&self) -> Option<&str> {
        self.rare.as_ref()?.scope.as_deref()
    }

    /// The extension, if this is an extending load.
    pub fn extension(&self) -> Option<Extension> {
        self.extension
    }

    /// The indexing mode, if the access is indexed.
    pub fn indexing(&self) -> Option<Indexing> {
        self.indexing
    }

    /// The type in memory of an extending load or a truncating store.
    pub fn narrow_type(&self) -> Option<ValueType> {
        self.ty.filter(|_| self.extension.is_some() || self.truncating)
    }

    /// The alignment of the pointer, before the offset, in bytes.
    pub fn base_align(&self) -> u64 {
        self.base_align.map_or_else(|| self.align(), |exponent| 1 << exponent)
    }

    /// `align` prints unless it equals the size, and `basealign` unless it equals `align`.
    pub(crate) fn set_base_align(&mut self, base: u64) {
        let align = common_alignment(base, self.offset);
        self.align = (Some(align) != self.size_bytes()).then_some(align.trailing_zeros() as u8);
        self.base_align = (base != align).then_some(base.trailing_zeros() as u8);
    }

    /// As in LLVM, what is merely known about the address does not keep two accesses apart.
    pub(crate) fn same_identity(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }

    /// All that decides what the access does.
    pub(crate) fn identity(&self) -> impl PartialEq + core::fmt::Debug {
        let orderings = (self.ordering, self.failure_ordering);
        let conversion = (self.narrow_type(), self.extension, self.truncating);
        (
            self.traits,
            self.size,
            orderings,
            self.address_space,
            conversion,
            self.indexing,
            &self.rare,
        )
    }

    /// Learns from an access with the same identity: the better alignment wins.
    ///
    /// As in LLVM, a `!range` stays only if both have it, since a value outside it is poison. What
    /// the other metadata says of aliases holds for both accesses if it holds for one.
    pub(crate) fn refine(&mut self, equal: &Self) {
        if !self.metadata.is_empty() {
            let is_shared = |item: &str| equal.metadata.split(", ").any(|theirs| theirs == item);
            let kept = self
                .metadata
                .split(", ")
                .filter(|item| !item.starts_with("!range ") || is_shared(item));
            self.metadata = kept.collect::<Vec<_>>().join(", ").into();
        }
        if equal.align() > self.align() {
            self.pointer.clone_from(&equal.pointer);
            (self.offset, self.align, self.base_align) =
                (equal.offset, equal.align, equal.base_align);
        }
    }
}

/// The alignment of an address `offset` bytes past one that is aligned to `base`.
fn common_alignment(base: u64, offset: i64) -> u64 {
    1 << (base | offset as u64).trailing_zeros()
}
