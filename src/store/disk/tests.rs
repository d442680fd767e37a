use super::*;

fn check_writable(path: &Path) -> Result<()> {
    check(path, &Origin::default(), Replace::Anything, || Found::Foreign)
}

fn write_atomically(path: &Path, contents: &[u8]) -> Result<()> {
    write(path, &Origin::default(), bytes(contents))
}

#[test]
fn a_read_only_file_is_refused_and_kept() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("kept");
    std::fs::write(&path, "old").unwrap();
    let mut permissions = path.metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(&path, permissions).unwrap();
    for refusal in [check_writable(&path), write_atomically(&path, b"new")] {
        assert!(refusal.unwrap_err().to_string().contains("is read-only"));
    }
    assert_eq!(std::fs::read(&path).unwrap(), b"old");
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn a_link_stays_a_link_even_if_its_target_is_missing() {
    let folder = tempfile::tempdir().unwrap();
    let link = |name: &str, target: &str| {
        let link = folder.path().join(name);
        std::os::unix::fs::symlink(target, &link).unwrap();
        link
    };
    link("near", "target");
    let far = link("far", "near");
    for bytes in [b"first", b"again"] {
        write_atomically(&far, bytes).unwrap();
        assert!(far.is_symlink());
        assert_eq!(std::fs::read(folder.path().join("target")).unwrap(), bytes);
    }
    for (path, words) in [(link("lost", "unmounted/target"), "is a link to"), (link("loop", "loop"), "back to itself")]
    {
        for refusal in [check_writable(&path), write_atomically(&path, b"new")] {
            assert!(refusal.unwrap_err().to_string().contains(words));
        }
        assert!(path.is_symlink());
    }
}

#[test]
fn drafts_are_committed_all_or_none() {
    let folder = tempfile::tempdir().unwrap();
    let [old, new, stale, blocked] = ["old", "new", "stale", "blocked"].map(|name| folder.path().join(name));
    [&old, &stale].iter().for_each(|path| std::fs::write(path, "before").unwrap());
    let drafts = || [&old, &new, &blocked].map(|path| Draft::new(path, &Origin::default(), bytes(b"after")).unwrap());
    let doomed = drafts();
    std::fs::create_dir_all(blocked.join("inner")).unwrap();
    assert!(Draft::commit_all(doomed.into(), std::slice::from_ref(&stale)).is_err());
    assert!([&old, &stale].iter().all(|path| std::fs::read(path).unwrap() == b"before"));
    assert_eq!(folder.path().read_dir().unwrap().count(), 3);

    std::fs::remove_dir_all(&blocked).unwrap();
    Draft::commit_all(drafts().into(), std::slice::from_ref(&stale)).unwrap();
    assert!([&old, &new, &blocked].iter().all(|path| std::fs::read(path).unwrap() == b"after"));
    assert_eq!(folder.path().read_dir().unwrap().count(), 3);
}

#[test]
fn the_lock_lets_no_increment_be_lost_and_leaves_nothing_behind() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("count");
    std::fs::write(&path, "0").unwrap();
    let count = || std::fs::read_to_string(&path).unwrap().parse::<usize>().unwrap();
    let increment = |_| {
        let _lock = Lock::acquire(&path, || {}).unwrap();
        write_atomically(&path, (count() + 1).to_string().as_bytes()).unwrap();
    };
    std::thread::scope(|scope| (0..6).for_each(|_| _ = scope.spawn(|| (0..20).for_each(increment))));
    assert_eq!((count(), folder.path().read_dir().unwrap().count()), (120, 1));
}

#[cfg(unix)]
#[test]
fn only_its_owner_can_read_a_draft() {
    use std::os::unix::fs::MetadataExt;
    let folder = tempfile::tempdir().unwrap();
    let look = |_: &mut dyn Write| {
        let modes: Vec<_> =
            folder.path().read_dir().unwrap().map(|it| it.unwrap().metadata().unwrap().mode()).collect();
        assert!(modes.len() == 1 && modes[0] & 0o077 == 0);
        Ok(())
    };
    write(&folder.path().join("new"), &Origin::default(), look).unwrap();
}

#[cfg(target_os = "linux")]
#[test]
fn an_access_list_is_kept_and_a_copy_does_not_open_to_the_group() {
    use std::os::unix::fs::MetadataExt;
    const NAME: &str = "system.posix_acl_access";
    let folder = tempfile::tempdir().unwrap();
    let [path, copy] = ["listed", "copy"].map(|name| folder.path().join(name));
    std::fs::write(&path, "old").unwrap();
    // The owner writes, user 1234 reads, the group does nothing, the mask is read, and others do nothing.
    let entries = [(1u16, 6u16, u32::MAX), (2, 4, 1234), (4, 0, u32::MAX), (16, 4, u32::MAX), (32, 0, u32::MAX)];
    let entries =
        entries.map(|(tag, may, id)| [&tag.to_le_bytes()[..], &may.to_le_bytes(), &id.to_le_bytes()].concat());
    let list = [2u32.to_le_bytes().to_vec(), entries.concat()].concat();
    if rustix::fs::setxattr(&path, NAME, &list, rustix::fs::XattrFlags::empty()).is_err() {
        return;
    }
    write_atomically(&path, b"new").unwrap();
    let mut kept = vec![0; list.len()];
    rustix::fs::getxattr(&path, NAME, &mut kept[..]).unwrap();
    assert_eq!(kept, list);
    write(&copy, &Origin::of_logs([&path]), bytes(b"new")).unwrap();
    assert_eq!(copy.metadata().unwrap().mode() & 0o077, 0);
}
