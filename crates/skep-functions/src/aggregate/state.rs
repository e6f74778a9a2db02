//! What an aggregate remembers about a group, and how that travels between the phases of a plan.

/// A group's running state. Its bytes are read back only by the program that wrote them.
pub(super) trait State: Clone + Default + Send + Sync + 'static {
    fn write(&self, out: &mut Vec<u8>);
    fn read(bytes: &mut &[u8]) -> Option<Self>;

    /// The memory that it owns outside itself.
    fn heap_size(&self) -> usize {
        0
    }
}

macro_rules! number_states {
    ($($number:ty),*) => {$(
        impl State for $number {
            #[inline]
            fn write(&self, out: &mut Vec<u8>) {
                out.extend_from_slice(&self.to_le_bytes());
            }

            #[inline]
            fn read(bytes: &mut &[u8]) -> Option<Self> {
                let (number, rest) = bytes.split_first_chunk()?;
                *bytes = rest;
                Some(Self::from_le_bytes(*number))
            }
        }
    )*};
}

number_states!(u8, u32, u64, u128, i64, i128, f64);

impl<T: State + Copy> State for Vec<T> {
    fn write(&self, out: &mut Vec<u8>) {
        (self.len() as u64).write(out);
        self.iter().for_each(|item| item.write(out));
    }

    fn read(bytes: &mut &[u8]) -> Option<Self> {
        (0..u64::read(bytes)?).map(|_| T::read(bytes)).collect()
    }

    fn heap_size(&self) -> usize {
        self.capacity() * size_of::<T>()
    }
}

impl<T: State> State for Option<T> {
    fn write(&self, out: &mut Vec<u8>) {
        out.push(self.is_some().into());
        self.iter().for_each(|state| state.write(out));
    }

    fn read(bytes: &mut &[u8]) -> Option<Self> {
        if u8::read(bytes)? == 0 { Some(None) } else { T::read(bytes).map(Some) }
    }

    fn heap_size(&self) -> usize {
        self.as_ref().map_or(0, T::heap_size)
    }
}

/// Defines a struct of states that is a state itself.
macro_rules! state {
    ($(#[$meta:meta])* $visibility:vis struct $name:ident { $($(#[$field_meta:meta])* $field:ident: $type:ty,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Default)]
        $visibility struct $name {
            $($(#[$field_meta])* $field: $type,)*
        }

        impl $crate::aggregate::state::State for $name {
            #[inline]
            fn write(&self, out: &mut Vec<u8>) {
                $($crate::aggregate::state::State::write(&self.$field, out);)*
            }

            #[inline]
            fn read(bytes: &mut &[u8]) -> Option<Self> {
                Some(Self { $($field: $crate::aggregate::state::State::read(bytes)?,)* })
            }

            fn heap_size(&self) -> usize {
                0 $(+ $crate::aggregate::state::State::heap_size(&self.$field))*
            }
        }
    };
}

pub(super) use state;
