use cloudlens_config::read_cache;
use serde_json::json;

/// A protocol 2 pickle of an object whose `metadata` is built by the given opcodes.
pub fn pickle(metadata: &[u8]) -> Vec<u8> {
    [b"\x80\x02cmodule\nDataSourceTest\n)\x81}U\x08metadata", metadata, b"sb."].concat()
}

#[test]
fn shared_values_are_read_at_each_use() {
    let cache = read_cache(&pickle(b"}(U\x01a]q\x01K\x07aU\x01bh\x01u")).unwrap();
    assert_eq!((cache.class.as_str(), cache.metadata), ("DataSourceTest", json!({"a": [7], "b": [7]})));
}

#[test]
fn a_call_and_a_cycle_are_null() {
    for metadata in [&b"cbuiltins\nlen\nU\x01x\x85R"[..], b"]q\x01h\x01a"] {
        assert_eq!(read_cache(&pickle(metadata)).unwrap().metadata, json!(null));
    }
}

#[test]
fn a_truncated_cache_is_not_read() {
    let whole = pickle(b"N");
    assert!((0..whole.len()).all(|length| read_cache(&whole[..length]).is_none()));
}
