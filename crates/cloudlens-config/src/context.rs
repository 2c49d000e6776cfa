/// What is known about the machine that reads the config.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Context {
    /// cloud-init's major and minor version. Without one, the newest behaviour applies.
    pub release: Option<(u16, u16)>,
    /// What templates see, in the shape of instance-data.json. Without it, every name is unknown.
    pub instance_data: Option<serde_json::Value>,
    /// Whether the machine has more instance data than this, so that an absent name is unknown rather than undefined.
    pub partial: bool,
}

impl Context {
    /// A machine that runs `release` and whose instance data is unknown.
    pub fn new(release: Option<(u16, u16)>) -> Self {
        Self { release, ..Self::default() }
    }

    /// Adds the whole of the machine's instance data.
    #[must_use]
    pub fn with_instance_data(self, data: serde_json::Value) -> Self {
        Self { instance_data: Some(data), partial: false, ..self }
    }

    /// Adds some of the machine's instance data.
    #[must_use]
    pub fn with_partial_instance_data(self, data: serde_json::Value) -> Self {
        Self { instance_data: Some(data), partial: true, ..self }
    }

    /// Whether the machine may have instance data that is not at hand.
    pub(crate) fn lacks_data(&self) -> bool {
        self.partial || self.instance_data.is_none()
    }

    pub(crate) fn since(&self, major: u16, minor: u16) -> bool {
        self.release.is_none_or(|release| release >= (major, minor))
    }
}
