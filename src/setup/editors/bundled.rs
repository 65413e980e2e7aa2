//! The built extensions that a release carries. Any other build has setup make them from their sources.

macro_rules! built {
    ($name:literal) => {{
        #[cfg(feature = "bundled")]
        let bytes = Some(include_bytes!(concat!(env!("REDLINE_BUNDLE"), "/", $name)).as_slice());
        #[cfg(not(feature = "bundled"))]
        let bytes = None;
        bytes
    }};
}

pub static VSCODE: Option<&[u8]> = built!("redline.vsix");
pub static ZED: Option<&[u8]> = built!("redline_zed.wasm");
