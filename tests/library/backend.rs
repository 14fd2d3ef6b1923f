use crate::read;

#[path = "../../examples/tiny_backend/backend/mod.rs"]
mod wren;

#[test]
fn each_phase_of_the_tiny_backend() {
    let mut log = Vec::new();
    snapshot!("backend_assembly", wren::compile(&mut log).unwrap());
    let dumps = read(log);
    assert_eq!(dumps.len(), 3);
    for dump in dumps {
        snapshot!(format!("backend_{}", dump.phase().unwrap()), dump.dag().snapshot());
    }
}
