//! `case_styles` on one text. `tests/data/search.jsonl` takes it through the frontends.

use proptest::prelude::*;
use redline::control::Control;
use redline::failure::{Code, Result};
use redline::tools::definition::SEARCH_AND_REPLACE;
use redline::tools::{Call, Job, Search, Source, Tool};
use serde_json::json;

fn rename(text: &str, old: &str, new: &str, flags: &[&str]) -> Result<String> {
    let mut arguments = json!({ "path": "f", "search": old, "replace": new, "case_styles": true });
    flags.iter().for_each(|flag| arguments[flag] = true.into());
    let source = Source { name: "f", text: Some(text), has_bom: false };
    let edited = Job::new(Call::new(&SEARCH_AND_REPLACE, arguments))?.run(source, &Control::default())?;
    Ok(edited.edits.apply(text))
}

fn search(old: &str, new: &str, flag: &str) -> Result<Box<Search>> {
    let arguments = json!({ "path": ".", "search": old, "replace": new, flag: true });
    let Tool::Search(search) = Job::new(Call::new(&SEARCH_AND_REPLACE, arguments))?.tool else {
        panic!("search_and_replace is a search")
    };
    Ok(search)
}

/// `text` after `search`, as one file of a folder.
fn scanned(search: &Search, text: &str) -> String {
    let source = Source { name: "f", text: Some(text), has_bom: false };
    search.scan(source, &Control::default()).unwrap().edits.apply(text)
}

/// `pairs` has `before>after` for each name that changes, and just the name for each that stays.
#[track_caller]
fn check(old: &str, new: &str, flags: &[&str], pairs: &str) {
    let (before, after): (Vec<_>, Vec<_>) =
        pairs.split_whitespace().map(|pair| pair.split_once('>').unwrap_or((pair, pair))).unzip();
    // A long text is searched with a prefilter.
    for padding in [String::new(), ".".repeat(4096)] {
        let renamed = rename(&format!("{padding}{}", before.join(" ; ")), old, new, flags).unwrap();
        assert_eq!(renamed[padding.len()..], after.join(" ; "), "{old} to {new}");
    }
}

#[test]
fn each_match_keeps_its_style_whatever_the_style_of_the_arguments() {
    let pairs =
        "userName>accountId UserName>AccountId user_name>account_id USER_NAME>ACCOUNT_ID user-name>account-id
        User-Name>Account-Id User_name>Account_id USER-NAME>ACCOUNT-ID getUserName>getAccountId";
    for old in ["userName", "UserName", "user_name", "USER_NAME", "user-name", "user name"] {
        for new in ["accountId", "AccountId", "account_id", "ACCOUNT_ID", "account-id", "account id"] {
            check(old, new, &[], pairs);
        }
    }
    check("userName", "login", &[], "USER_NAME>LOGIN getUserName>getLogin user_name>login");
    check("userName", "theAccountId", &[], "user-name>the-account-id UserName>TheAccountId");
    assert_eq!(
        rename("User name, User Name", "user name", "accountId", &[]).unwrap(),
        "Account id, Account Id"
    );
}

#[test]
fn a_match_is_made_of_whole_words() {
    let pairs = r"userNamespace superuser_name USER_NAMED username USERNAME user.name user__name
        _userName>_accountId IUserName>IAccountId userName2>accountId2 v2UserName>v2AccountId userNameURL>accountIdURL
        MAX_USER_NAME_LEN>MAX_ACCOUNT_ID_LEN --user-name>--account-id \nuser_name>\naccount_id 取userName的>取accountId的";
    check("userName", "accountId", &[], pairs);
    check("island", "reef", &[], "isLand Island>Reef");
    check("aA", "b", &[], "xa_a_a>xa_b");
}

#[test]
fn one_word_takes_the_style_of_the_name_round_it() {
    let pairs = "User>TeamMember USER>TEAM_MEMBER user_id>team_member_id get_user>get_team_member userId>teamMemberId
        getUser>getTeamMember user-card>team-member-card X-User-Id>X-Team-Member-Id USER_ID>TEAM_MEMBER_ID
        user_1>team_member_1 m_userId>m_teamMemberId TestUser_Create>TestTeamMember_Create User_t>TeamMember_t superuser";
    check("user", "teamMember", &[], pairs);
    check("USER", "TEAM_MEMBER", &[], pairs);
    check("user", "teamMember", &[], "user>teamMember user-1>teamMember-1 __user__>__teamMember__");
    check("user", "team_member", &[], "user>team_member");
    check("x", "leftEdge", &[], "X>LeftEdge MAX_X>MAX_LEFT_EDGE pointX>pointLeftEdge xs");
}

#[test]
fn acronyms() {
    check(
        "userId",
        "accountId",
        &[],
        "userID>accountID UserIDs>AccountIDs userIDList>accountIDList userIds>accountIds",
    );
    check("userId", "accountKey", &[], "userID>accountKey");
    check("userID", "accountID", &[], "userId>accountId userID>accountID user_id>account_id");
    check("userId", "userID", &[], "userId>userID getUserId>getUserID user_id");
    check("HTTPServer", "URLRouter", &[], "HTTPServer>URLRouter httpServer>urlRouter HTTP_SERVER>URL_ROUTER");
    check("HTTPServer", "HTTPClient", &[], "HttpServer>HttpClient newHTTPServer>newHTTPClient");
    check("parseUrl", "readURI", &[], "ParseURL>ReadURI parse_url>read_uri parseUrls>readURIs");
    check("URL", "URI", &[], "parseURL>parseURI parseUrl>parseUri URLs>URIs url>uri");
    check("url", "webLink", &[], "parseURL>parseWebLink URLParser>WebLinkParser URL>WEB_LINK");
    check("userIDs", "accountIDs", &[], "userIDs>accountIDs user_ids>account_ids UserIds>AccountIds");
}

#[test]
fn digits() {
    check(
        "utf8Reader",
        "utf16Stream",
        &[],
        "utf8_reader>utf16_stream UTF_8_READER>UTF_16_STREAM Utf8Reader>Utf16Stream utf88Reader",
    );
    check("addressLine1", "street", &[], "address_line_1>street ADDRESS_LINE1>STREET addressLine12");
    check("I18N", "localeText", &[], "i18n_key>locale_text_key useI18n>useLocaleText");
    check("Vec3D", "Point2D", &[], "Vec3D>Point2D vec3d>point2d vec_3d>point_2d");
}

#[test]
fn plurals() {
    check(
        "userName",
        "accountId",
        &[],
        "userNames>accountIds USER_NAMES>ACCOUNT_IDS user_names_of>account_ids_of",
    );
    check("entry", "box", &[], "entries>boxes allEntries>allBoxes");
    check("user", "company", &[], "users>companies");
    check("node", "child", &[], "Nodes>Children");
    check("user", "users", &[], "user>users users");
    check("http", "web", &[], "http>web https");
}

#[test]
fn the_new_name_is_not_renamed_again() {
    check("user", "userAccount", &[], "user_id>user_account_id userAccount USER_ACCOUNTS getUserAccount");
    check("name", "userName", &[], "name>userName user_name getUserName file_name>file_user_name");
}

#[test]
fn other_scripts_and_punctuation() {
    check("größeWert", "étéChaud", &[], "GRÖSSE_WERT>ÉTÉ_CHAUD GrößeWert>ÉtéChaud größe-wert>été-chaud");
    check("cafe", "bar", &[], "cafe\u{301} cafe>bar");
    check("$userName", "$accountId", &[], "$user_name>$account_id userName");
    check("m_userName", "m_accountId", &[], "m_userName>m_accountId M_USER_NAME>M_ACCOUNT_ID");
    check("userName", "", &[], "getUserName>get");
}

#[test]
fn with_other_options() {
    check(
        "userName",
        "accountId",
        &["whole_word"],
        "user_name>account_id getUserName userNames my_user_name",
    );
    for flag in ["ignore_case", "preserve_case"] {
        check(
            "userName",
            "accountId",
            &[flag],
            "username>accountid USERNAME>ACCOUNTID Username>Accountid user_name>account_id userName>accountId",
        );
    }
}

#[test]
fn a_failure_says_what_to_change() {
    let long = "a".repeat(257);
    for (text, old, new, code, says) in [
        ("a.b", "a.b", "c", Code::InvalidParameter, "\"a.b\" is not one name"),
        ("a", "a", "f(x)", Code::InvalidParameter, "\"f(x)\" is not one name"),
        ("+", "+", "c", Code::InvalidParameter, "is not one name"),
        ("a", "a", &long, Code::InvalidParameter, "256 bytes"),
        ("userName", "userName", "user_name", Code::NoChange, "drop `case_styles`"),
        ("username", "userName", "id", Code::NoMatch, "set `ignore_case`"),
        ("superuser", "user", "id", Code::NoMatch, "inside longer words"),
    ] {
        let failure = rename(text, old, new, &[]).unwrap_err();
        assert!(failure.code == code && failure.message.contains(says), "{failure:?}");
    }
}

#[test]
fn other_styles_are_those_that_a_whole_word_search_misses() {
    let [styles, words] =
        ["case_styles", "whole_word"].map(|flag| search("userName", "accountId", flag).unwrap());
    for (text, has_others) in
        [("userName accountId", false), ("userNamespace", false), ("USER_NAME", true), ("userNameOf", true)]
    {
        assert_eq!(scanned(&styles, text) != scanned(&words, text), has_others, "{text}");
    }
    assert!(search("a + b", "c", "case_styles").is_err());
}

#[test]
fn a_search_for_the_start_of_a_name_rules_out_no_text_with_the_name() {
    for (start, name) in [("İl", "İlk"), ("Us", "User"), ("grö", "größe")] {
        let [earlier, later] = [start, name].map(|old| search(old, "x", "case_styles").unwrap());
        assert_eq!(scanned(&earlier, name), name);
        assert_ne!(scanned(&later, name), name);
        assert!(!earlier.clue().is_missing_from(name, &Control::default()), "{name}");
    }
}

proptest! {
    #[test]
    fn any_name_finds_itself(old in "[$_]?[aAsßİ1字][abAsS1_ ßİ字\u{301}-]{0,8}", new in "[xX][xyXYİ2_]{0,6}", folds: bool) {
        let renamed = rename(&format!("({old})"), &old, &new, if folds { &["ignore_case"] } else { &[] }).unwrap();
        prop_assert!(renamed.to_lowercase().contains('x'), "{renamed}");
    }
}
