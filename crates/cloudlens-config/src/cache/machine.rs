//! Follows pickle opcodes to build an arena of inert objects.

use std::collections::HashMap;

use super::opcode::{Opcode, opcode};

const MAX_OPCODES: usize = 4_000_000;

#[derive(Clone, Copy, Debug)]
pub(super) struct Id(usize);

#[derive(Debug)]
pub(super) enum Object<'a> {
    None,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(&'a [u8]),
    /// A list, a tuple or a set.
    List(Vec<Id>),
    /// Keys and values, alternating.
    Dict(Vec<Id>),
    Class(&'a [u8]),
    /// `items` are those of a subclass of dict, such as `OrderedDict`.
    Instance {
        class: Id,
        state: Option<Id>,
        items: Vec<Id>,
    },
}

#[derive(Default)]
pub(super) struct Heap<'a>(Vec<Object<'a>>);

impl<'a> Heap<'a> {
    pub fn get(&self, id: Id) -> &Object<'a> {
        &self.0[id.0]
    }

    pub fn entry(&self, dict: Id, key: &str) -> Option<Id> {
        let Object::Dict(items) = self.get(dict) else { return None };
        let is_key = |id| matches!(self.get(id), Object::Text(text) if *text == key.as_bytes());
        items.as_chunks().0.iter().rev().find(|&&[name, _]| is_key(name)).map(|&[_, value]| value)
    }
}

/// The objects of a pickle, and which of them is its result.
pub(super) fn run(mut input: &[u8]) -> Option<(Heap<'_>, Id)> {
    let mut machine = Machine::default();
    for _ in 0..MAX_OPCODES {
        let next;
        (input, next) = opcode(input).ok()?;
        if matches!(next, Opcode::Stop) {
            return Some((machine.heap, machine.stack.pop()?));
        }
        machine.step(next)?;
    }
    None
}

#[derive(Default)]
struct Machine<'a> {
    heap: Heap<'a>,
    stack: Vec<Id>,
    marks: Vec<usize>,
    memo: HashMap<u32, Id>,
}

impl<'a> Machine<'a> {
    fn step(&mut self, opcode: Opcode<'a>) -> Option<()> {
        match opcode {
            Opcode::Framing | Opcode::Stop => {}
            Opcode::Mark => self.marks.push(self.stack.len()),
            Opcode::Pop => _ = self.stack.pop()?,
            Opcode::PopToMark => _ = self.take(None)?,
            Opcode::None => self.push(Object::None),
            Opcode::Bool(flag) => self.push(Object::Bool(flag)),
            Opcode::Int(number) => self.push(Object::Int(number)),
            Opcode::Float(number) => self.push(Object::Float(number)),
            Opcode::Text(bytes) => self.push(Object::Text(bytes)),
            Opcode::EmptyList => self.push(Object::List(Vec::new())),
            Opcode::EmptyDict => self.push(Object::Dict(Vec::new())),
            Opcode::Global(name) => self.push(Object::Class(name)),
            Opcode::Tuple(count) => {
                let items = self.take(count)?;
                self.push(Object::List(items));
            }
            Opcode::Append(count) | Opcode::SetItems(count) => {
                let more = self.take(count)?;
                match (self.top()?, opcode) {
                    (Object::List(items), Opcode::Append(_))
                    | (Object::Dict(items) | Object::Instance { items, .. }, Opcode::SetItems(_)) => items.extend(more),
                    (Object::Instance { .. }, _) => {}
                    _ => return None,
                }
            }
            Opcode::Put(index) => {
                let index = index.or(u32::try_from(self.memo.len()).ok())?;
                self.memo.insert(index, *self.stack.last()?);
            }
            Opcode::Get(index) => self.stack.push(*self.memo.get(&index)?),
            Opcode::StackGlobal => {
                let name = self.take(Some(2))?.pop()?;
                let &Object::Text(name) = self.heap.get(name) else { return None };
                self.push(Object::Class(name));
            }
            Opcode::Call(operands) => {
                let class = *self.take(Some(operands + 1))?.first()?;
                self.push(Object::Instance { class, state: None, items: Vec::new() });
            }
            Opcode::Build => {
                let built = self.stack.pop()?;
                let Object::Instance { state, .. } = self.top()? else { return None };
                *state = Some(built);
            }
        }
        Some(())
    }

    fn push(&mut self, object: Object<'a>) {
        self.stack.push(Id(self.heap.0.len()));
        self.heap.0.push(object);
    }

    fn top(&mut self) -> Option<&mut Object<'a>> {
        self.heap.0.get_mut(self.stack.last()?.0)
    }

    fn take(&mut self, count: Option<usize>) -> Option<Vec<Id>> {
        let start = match count {
            Some(count) => self.stack.len().checked_sub(count)?,
            None => self.marks.pop().filter(|&mark| mark <= self.stack.len())?,
        };
        Some(self.stack.split_off(start))
    }
}
