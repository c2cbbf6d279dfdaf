//! gzip, xz and zstd, which are read alike.

use super::archives::{archive, member, tar_of};
use super::{OWNER_RULE, POD_RULE, assert_finds, gzip, replay, sample, sample_text, xz, zstd};
use crate::admission::{RULE, faulty_pod};
use crate::harness::{Scratch, run};

struct Format {
    name: &'static str,
    extension: &'static str,
    compress: fn(&[u8]) -> Vec<u8>,
}

const FORMATS: [Format; 3] = [
    Format { name: "gzip", extension: "gz", compress: |bytes| gzip(bytes) },
    Format { name: "xz", extension: "xz", compress: |bytes| xz(bytes) },
    Format { name: "zstd", extension: "zst", compress: |bytes| zstd(bytes) },
];

#[test]
fn each_format_is_read_as_a_file_an_archive_a_member_and_a_pipe() {
    let pod = faulty_pod().to_string().into_bytes();
    let (first_half, second_half) = pod.split_at(pod.len() / 2);
    for Format { extension, compress, .. } in FORMATS {
        assert_finds(&replay([compress(first_half), compress(second_half)].concat()), RULE);
        assert_finds(&replay(compress(&archive(&[member(&format!("pod.json.{extension}"), compress(&pod))]))), RULE);
        for (name, content, rule) in [
            ("pod.json", pod.clone(), RULE),
            ("audit.log.1", sample_text("audit-plain.jsonl").into_bytes(), POD_RULE),
            ("bundle.tar", tar_of(&sample("support-bundle")), OWNER_RULE),
        ] {
            let scratch = Scratch::new();
            scratch.file(&format!("{name}.{extension}"), compress(&content));
            assert_finds(&run(&["replay", &scratch.path(""), "-o", "json"]), rule);
        }
    }
}

#[test]
fn zstd_may_start_with_a_skippable_frame() {
    let skippable = b"\x50\x2a\x4d\x18\x04\0\0\0size";
    assert_finds(&replay([skippable, &zstd(faulty_pod().to_string())[..]].concat()), RULE);
}

#[test]
fn data_that_is_cut_short_is_an_error_wherever_it_lies() {
    for Format { name, extension, compress } in FORMATS {
        let log = compress(sample_text("audit-plain.jsonl").as_bytes());
        for length in [12, log.len() / 2, log.len() - 1] {
            let scratch = Scratch::new();
            let file = format!("audit.log.{extension}");
            scratch.file(&file, &log[..length]);
            scratch.file("pod.json", faulty_pod().to_string());
            for output in [
                replay(&log[..length]),
                run(&["replay", &scratch.path("")]),
                replay(archive(&[member(&file, &log[..length])])),
                replay(archive(&[member(&format!("events.json.{extension}"), &log[..length])])),
            ] {
                let said = format!("cannot read: the {name} data is cut short");
                assert!(output.code == 2 && output.stderr.contains(&said), "{said} at {length}: {}", output.stderr);
            }
        }
    }
}

#[test]
fn a_file_cannot_ask_for_a_window_of_any_size() {
    // The header of a zstd frame with a window of 1 GiB, and one empty block.
    let huge_zstd = b"\x28\xb5\x2f\xfd\x00\xa0\x01\0\0".to_vec();
    // The first block's header follows the stream's 12 bytes. Its fifth byte is the window, and a checksum ends it.
    let mut huge_xz = xz("{}");
    huge_xz[16] = 36;
    let mut checksum = flate2::Crc::new();
    checksum.update(&huge_xz[12..20]);
    huge_xz[20..24].copy_from_slice(&checksum.sum().to_le_bytes());
    for input in [huge_zstd, huge_xz] {
        let output = replay(input);
        assert!(output.code == 2 && output.stderr.contains("memory"), "{}", output.stderr);
    }
}
