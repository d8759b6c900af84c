//! Reads a pickle as data. Nothing in it is ever run.
//!
//! The crate serde-pickle copies a value each time that the memo refers to it, and has no limit
//! for that, so a few hundred bytes can fill the memory. This reader shares such values. It knows
//! the opcodes that protocols 2 to 5 have for plain data, under their names in Python's `pickle`.

mod tree;

pub(in crate::formats) use self::tree::{Fault, Tree, Value};

pub(in crate::formats) const PROTO: u8 = 0x80;
const FRAME: u8 = 0x95;
const STOP: u8 = b'.';
const MARK: u8 = b'(';
const NONE: u8 = b'N';
const NEWTRUE: u8 = 0x88;
const NEWFALSE: u8 = 0x89;
const BININT: u8 = b'J';
const BININT1: u8 = b'K';
const BININT2: u8 = b'M';
const LONG1: u8 = 0x8a;
const BINFLOAT: u8 = b'G';
const BINUNICODE: u8 = b'X';
const SHORT_BINUNICODE: u8 = 0x8c;
const EMPTY_LIST: u8 = b']';
const EMPTY_DICT: u8 = b'}';
const EMPTY_TUPLE: u8 = b')';
const TUPLE: u8 = b't';
const TUPLE1: u8 = 0x85;
const TUPLE3: u8 = 0x87;
const APPEND: u8 = b'a';
const APPENDS: u8 = b'e';
const SETITEM: u8 = b's';
const SETITEMS: u8 = b'u';
const BINPUT: u8 = b'q';
const LONG_BINPUT: u8 = b'r';
const MEMOIZE: u8 = 0x94;
const BINGET: u8 = b'h';
const LONG_BINGET: u8 = b'j';
const GLOBAL: u8 = b'c';
const STACK_GLOBAL: u8 = 0x93;
const REDUCE: u8 = b'R';
const NEWOBJ: u8 = 0x81;
const BUILD: u8 = b'b';
/// GLOBAL, STACK_GLOBAL, INST, OBJ, REDUCE, BUILD, NEWOBJ, NEWOBJ_EX, the three of EXT, PERSID and
/// BINPERSID.
const OPCODES_OF_OBJECTS: &[u8] = b"c\x93ioRb\x81\x92\x82\x83\x84PQ";

/// What becomes of the objects in a pickle.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::formats) enum Objects {
    Refused,
    /// An object is the dictionary of its attributes, or the one argument that makes it.
    AsData,
}

/// Builds the pickle's values in `tree`, and gives the outermost.
pub(in crate::formats) fn parse(
    bytes: &[u8],
    tree: &mut Tree,
    objects: Objects,
) -> Result<Value, Fault> {
    let mut parser = Parser {
        bytes,
        offset: 0,
        tree,
        objects,
        stack: Vec::new(),
        marks: Vec::new(),
        memo: Vec::new(),
    };
    loop {
        let opcode = parser.take(1)?[0];
        if opcode == STOP {
            return parser.top();
        }
        if let Some(value) = parser.follow(opcode)? {
            parser.tree.count_value()?;
            parser.stack.push(value);
        }
    }
}

struct Parser<'a> {
    bytes: &'a [u8],
    offset: usize,
    tree: &'a mut Tree,
    objects: Objects,
    stack: Vec<Value>,
    /// The height of the stack at each open mark.
    marks: Vec<usize>,
    /// The shared values, by their keys.
    memo: Vec<Value>,
}

impl<'a> Parser<'a> {
    /// Reads the opcode's argument, and gives the value that it makes, if it makes one.
    #[inline(always)]
    fn follow(&mut self, opcode: u8) -> Result<Option<Value>, Fault> {
        Ok(Some(match opcode {
            NONE => Value::Nothing,
            NEWTRUE | NEWFALSE => Value::Bool(opcode == NEWTRUE),
            BININT1 => Value::Integer(self.take_unsigned(1)? as i64),
            BININT2 => Value::Integer(self.take_unsigned(2)? as i64),
            BININT => signed(self.take(4)?),
            LONG1 => signed(self.take_counted(1)?),
            BINFLOAT => Value::Float(f64::from_be_bytes(
                self.take(8)?.try_into().unwrap_or_default(),
            )),
            SHORT_BINUNICODE => self.take_text(1)?,
            BINUNICODE => self.take_text(4)?,
            EMPTY_LIST | EMPTY_TUPLE => Value::List(self.tree.add_container(&[])),
            EMPTY_DICT => Value::Dict(self.tree.add_container(&[])),
            TUPLE | TUPLE1..=TUPLE3 => {
                let start = self.start_of_items(opcode)?;
                let tuple = self.tree.add_container(&self.stack[start..]);
                self.stack.truncate(start);
                Value::List(tuple)
            }
            BINGET => self.recall(1)?,
            LONG_BINGET => self.recall(4)?,
            GLOBAL | STACK_GLOBAL | REDUCE | NEWOBJ | BUILD if self.objects == Objects::AsData => {
                self.follow_object(opcode)?
            }
            _ => return self.follow_without_value(opcode).map(|()| None),
        }))
    }

    fn follow_object(&mut self, opcode: u8) -> Result<Value, Fault> {
        if opcode == GLOBAL {
            // The module and the name each take a line.
            let mut line_ends = memchr::memchr_iter(b'\n', &self.bytes[self.offset..]);
            self.take(line_ends.nth(1).ok_or(Fault::CutShort)? + 1)?;
            return Ok(Value::Nothing);
        }
        let upper = self.stack.pop().ok_or_else(|| self.broken())?;
        let lower = self.stack.pop().ok_or_else(|| self.broken())?;
        Ok(match (opcode, self.tree.items(upper)) {
            (STACK_GLOBAL, _) => Value::Nothing,
            // A member of an enum is made from its value.
            (REDUCE, [only]) => *only,
            (BUILD, _) if matches!(upper, Value::Dict(_)) => upper,
            (BUILD, _) => lower,
            _ => Value::Dict(self.tree.add_container(&[])),
        })
    }

    #[inline(always)]
    fn follow_without_value(&mut self, opcode: u8) -> Result<(), Fault> {
        match opcode {
            PROTO => self.take(1).map(drop),
            FRAME => self.take(8).map(drop),
            MARK => {
                self.marks.push(self.stack.len());
                self.tree.count_value()
            }
            APPEND | APPENDS | SETITEM | SETITEMS => self.fill_container(opcode),
            BINPUT => self.take_unsigned(1).and_then(|key| self.remember(key)),
            LONG_BINPUT => self.take_unsigned(4).and_then(|key| self.remember(key)),
            MEMOIZE => self.remember(self.memo.len()),
            _ if OPCODES_OF_OBJECTS.contains(&opcode) => Err(Fault::NamesClass),
            _ => Err(self.broken()),
        }
    }

    fn fill_container(&mut self, opcode: u8) -> Result<(), Fault> {
        let start = self.start_of_items(opcode)?;
        let (below, items) = self.stack.split_at(start);
        let filled = below.last().and_then(|top| self.tree.extend(*top, items));
        self.stack.truncate(start);
        filled.ok_or_else(|| self.broken())
    }

    /// Where the items that an opcode takes begin on the stack.
    fn start_of_items(&mut self, opcode: u8) -> Result<usize, Fault> {
        let height = self.stack.len();
        let start = match opcode {
            APPEND => height.checked_sub(1),
            SETITEM => height.checked_sub(2),
            TUPLE1..=TUPLE3 => height.checked_sub(usize::from(opcode - TUPLE1) + 1),
            _ => self.marks.pop().filter(|mark| *mark <= height),
        };
        start.ok_or_else(|| self.broken())
    }

    #[inline(always)]
    fn remember(&mut self, key: usize) -> Result<(), Fault> {
        let value = self.top()?;
        // Every writer counts its keys up, from 0 or 1.
        if key > self.memo.len() + 1 {
            return Err(self.broken());
        }
        self.memo
            .resize(self.memo.len().max(key + 1), Value::Nothing);
        self.memo[key] = value;
        self.tree.count_value()
    }

    #[inline(always)]
    fn recall(&mut self, key_bytes: usize) -> Result<Value, Fault> {
        let key = self.take_unsigned(key_bytes)?;
        self.memo.get(key).copied().ok_or_else(|| self.broken())
    }

    fn top(&self) -> Result<Value, Fault> {
        self.stack.last().copied().ok_or_else(|| self.broken())
    }

    #[inline(always)]
    fn take(&mut self, count: usize) -> Result<&'a [u8], Fault> {
        let rest = &self.bytes[self.offset..];
        let taken = rest.get(..count).ok_or(Fault::CutShort)?;
        self.offset += count;
        Ok(taken)
    }

    /// Takes a number of at most four bytes, whose lowest comes first.
    #[inline(always)]
    fn take_unsigned(&mut self, count: usize) -> Result<usize, Fault> {
        let bytes = self.take(count)?.iter().rev();
        Ok(bytes.fold(0, |number, byte| number << 8 | usize::from(*byte)))
    }

    /// Takes a length, and then that many bytes.
    fn take_counted(&mut self, length_bytes: usize) -> Result<&'a [u8], Fault> {
        let length = self.take_unsigned(length_bytes)?;
        self.take(length)
    }

    fn take_text(&mut self, length_bytes: usize) -> Result<Value, Fault> {
        let text = self.take_counted(length_bytes)?;
        Ok(self.tree.add_text(text))
    }

    fn broken(&self) -> Fault {
        Fault::BrokenAt(self.offset)
    }
}

/// A number in two's complement, whose lowest byte comes first.
fn signed(bytes: &[u8]) -> Value {
    let is_negative = bytes.last().is_some_and(|byte| byte.cast_signed() < 0);
    let mut widened = [if is_negative { u8::MAX } else { 0 }; size_of::<i64>()];
    let Some(low) = widened.get_mut(..bytes.len()) else {
        return Value::Nothing;
    };
    low.copy_from_slice(bytes);
    Value::Integer(i64::from_le_bytes(widened))
}
