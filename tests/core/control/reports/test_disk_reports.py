import os

from core.control.reports import disk_reports


def test_disk_use_is_told_by_part_and_a_file_with_two_links_counts_once(tmp_path):
    for folder in ("issues/1", "caches/1"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "issues/1/big").write_bytes(os.urandom(2 * 10**6))
    (tmp_path / "issues/1/same").hardlink_to(tmp_path / "issues/1/big")
    (tmp_path / "caches/1/package").write_bytes(os.urandom(10**6))
    assert disk_reports.describe(tmp_path).startswith("3.0 MB (clones 2.0 MB, package caches 1.0 MB); ")
