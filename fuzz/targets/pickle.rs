//! The reader of obj.pkl.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| cloudlens_fuzz::run(|| {
    std::hint::black_box(cloudlens_config::read_cache(bytes));
}));
